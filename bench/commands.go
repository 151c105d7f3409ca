package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const commands = `
	version
	status
	doctor
	calls
	calls keep 2{n}
	events
	explain bench up__echo
	login-link user0
	agents list
	agents files
	approvals list
	approvals allow {approval} --scope session
	approvals deny {approval}
	approvals grants
	approvals revoke {grant}
	config history
	config show
	config restore {earlier}
	mcp list
	mcp show up
	mcp status
	mcp doctor
	mcp tools up
	mcp permissions
	mcp permissions up --audience team --grant echo
	mcp changes up
	mcp export
	mcp import servers.json --dry-run
	mcp call up echo text=hi
	mcp call up big bytes:=1048576
	mcp add other {model} --disabled --no-probe
	mcp set other {"url":"{model}/other","enabled":false}
	mcp configure other --timeout 20
	mcp unset other
	mcp disable server1
	mcp enable server1
	mcp reload
	node create other{n}
	node list
	node revoke other{n}
	secrets list
	secrets set other a-value-that-is-long-enough
	secrets unset other
	secrets rotate-key
	session list
	session tools bench
	session create other{n}
	session set other{n} --posture guarded
	session deny other{n} up__echo
	session allow other{n} up__echo
	session revoke other{n}
	skill list
	users list
	users invite other{n}
	users role other{n} admin
	users reset other{n}
	users sign-out other{n}
	users disable other{n}
	users enable other{n}
	users delete other{n} --yes
	users token list
	users token create other{n}
	users token revoke other{n}`

// backup is as long as the call log, so it is timed once.
const backup = "backup all.backup"

// untimed are the commands that serve, that start a server, or that cobra adds.
var untimed = []string{"serve", "connect", "mcp serve", "node run", "mcp probe", "mcp reconnect", "help", "completion"}

func (t *trial) timeCommands() error {
	servers := fmt.Appendf(nil, `{"mcpServers":{"other":{"url":%q}}}`, t.model)
	return inTurn(
		func() error { return os.WriteFile(filepath.Join(t.home, "servers.json"), servers, 0o600) },
		func() error { return t.findUntried() },
		func() error { return t.play("console ", commands, t.runCommand) },
		func() error { return t.once("console "+backup, func() error { return t.runCommand(backup) }) })
}

func (t *trial) runCommand(line string) error {
	command := t.command(strings.Fields(line)...)
	var complaint strings.Builder
	command.Dir, command.Stderr = t.home, &complaint
	if err := command.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &complaint)
	}
	return nil
}

// findUntried notes the commands at or under path that the script lacks.
func (t *trial) findUntried(path ...string) error {
	name := strings.Join(path, " ")
	if slices.Contains(untimed, name) {
		return nil
	}
	help, err := t.command(append(path, "--help")...).Output()
	_, list, group := strings.Cut(string(help), "Available Commands:\n")
	if !group && !strings.Contains(commands, "\t"+name) && !strings.HasPrefix(backup, name) {
		t.missed = append(t.missed, "console "+name)
	}
	list, _, _ = strings.Cut(list, "\n\n")
	for entry := range strings.Lines(list) {
		err = errors.Join(err, t.findUntried(append(slices.Clone(path), strings.Fields(entry)[0])...))
	}
	return err
}

// measureBridge times one call at a time through `console connect`.
func measureBridge(l *lab) error {
	entry, _ := l.upstreamEntry(false, 2)
	c, err := l.startConsole(withServers(object{"up": entry}))
	if err != nil {
		return err
	}
	bridge := c.command("connect", "--token", c.token)
	in, inErr := bridge.StdinPipe()
	out, outErr := bridge.StdoutPipe()
	if err := errors.Join(inErr, outErr, bridge.Start()); err != nil {
		return err
	}
	defer func() { _ = errors.Join(in.Close(), bridge.Wait()) }()
	replies := bufio.NewReaderSize(out, 64<<10)
	for _, size := range []int{100, 1 << 20, 10 << 20} {
		var times []time.Duration
		for start := time.Now(); time.Since(start) < l.length; {
			began := time.Now()
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"up__big","arguments":{"bytes":%d}}}`+"\n", len(times), size)
			reply, _ := replies.ReadString('\n')
			took := time.Since(began)
			if strings.Count(reply, `real text.\n`) != size/len(line) || !strings.Contains(reply, fmt.Sprintf(`"id":%d,`, len(times))) {
				return fmt.Errorf("connect gave a wrong reply: %.300s", reply)
			}
			times = append(times, took)
		}
		fmt.Printf("%-32s latency %s for a result of %d bytes\n", "call through connect", median(times).Round(time.Microsecond), size)
	}
	return nil
}
