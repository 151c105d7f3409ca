package main

import (
	"bufio"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // to fill the call log
)

// measureInterfaces times the API, the CLI and the pages with 200 servers, 10,000 tools and a million logged calls.
func measureInterfaces(s *settings) error {
	return cmp.Or(s.each("connect", measureBridge), s.each("chat", measureChat), s.each("interfaces", func(l *lab) error {
		document, err := l.large()
		if err != nil {
			return err
		}
		c, err := l.newConsole(document)
		for _, step := range []func() error{
			func() error { return fillCallLog(c.home) }, func() error { return c.start(l) }, func() error { return c.awaitServers() },
			func() error { return c.addSessions(200) }, func() error { time.Sleep(4 * settle); return nil },
			func() error { return l.timeAPI(c) }, func() error { return l.timeCommands(c) }, func() error { return l.timePages(c) },
		} {
			if err == nil {
				err = step()
			}
		}
		return err
	}))
}

// fillCallLog spreads a million calls over the last week.
func fillCallLog(home string) error {
	db, err := sql.Open("sqlite", filepath.Join(home, "console.db"))
	if err != nil {
		return err
	}
	_, err = db.Exec(`
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		INSERT INTO calls (id, duration_us, session_id, session_name, user_id, server, method, name, outcome, detail, arguments, result)
		SELECT $1 - (1000001 - i) * 600000, 100 + i % 9000, s.id, s.name, s.owner_id, 'server' || (i / 50 % 199), 'tools/call',
			'server' || (i / 50 % 199) || '__tool_' || (i % 40), CASE WHEN i % 97 = 0 THEN 'error' ELSE 'ok' END, '', '', ''
		FROM n, (SELECT * FROM sessions LIMIT 1) AS s`, time.Now().UnixMicro())
	return errors.Join(err, db.Close())
}

func (l *lab) report(name string, action func() error) error {
	took, err := l.timed(action, nil)
	fmt.Printf("%-70s %s\n", name, took)
	return err
}

func (l *lab) timeAPI(c *console) (err error) {
	for _, route := range strings.Fields(`/servers /servers/up /servers/up/log /sessions /revisions /secrets /calls /calls?server=server7 /calls?outcome=denied /calls?tool=tool_39`) {
		err = errors.Join(err, l.report("API "+route, func() error {
			_, err := c.api(http.MethodGet, route, "")
			return err
		}))
	}
	return err
}

func (l *lab) timeCommands(c *console) (err error) {
	for _, line := range []string{"version", "mcp list", "mcp show up", "session list", "calls"} {
		err = errors.Join(err, l.report("console "+line, func() error { return c.command(strings.Fields(line)...).Run() }))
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
	var times []time.Duration
	for replies := bufio.NewReader(out); len(times) < 2000; {
		began := time.Now()
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up__echo","arguments":{"text":"call %d"}}}`+"\n", len(times))
		if reply, _ := replies.ReadString('\n'); !strings.Contains(reply, fmt.Sprintf(`"call %d"`, len(times))) {
			return fmt.Errorf("connect gave a wrong reply: %s", reply)
		}
		times = append(times, time.Since(began))
	}
	fmt.Printf("%-32s latency %s\n", "small call through connect", median(times).Round(time.Microsecond))
	return nil
}
