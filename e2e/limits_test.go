//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func TestLimitsOfNamesAndDepth(t *testing.T) {
	t.Parallel()
	c, cl := atLimit(t, nil)
	name := strings.Repeat("é", 128)
	c.api("POST", "/servers", object{"name": name, "entry": stdioMock(t, mock.Options{})})
	c.await(name, "connected")
	c.mustRefusePost("/servers", object{"name": name + "n", "entry": object{"command": "x"}}, "128")
	c.api("POST", "/nodes", object{"name": strings.Repeat("n", 20)})
	c.mustRefusePost("/nodes", object{"name": strings.Repeat("n", 21)}, "20")

	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for depth, want := range map[int]string{256: "[[]]", 257: "limit of 256", 1 << 20: "256"} {
		_, text := cl.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"m__echo","arguments":{"a":`+nested(depth-3)+`}}}`, nil)
		mustHold(t, text, want)
	}
	document := c.document()
	for depth, want := range map[int]string{256: `"ok":true`, 257: "256", 1 << 20: "256"} {
		_, text := c.saveDocument(`{"own":` + nested(depth-1) + "," + document[1:])
		mustHold(t, text, want)
	}
}

func TestAChangedLimitBindsOpenConnections(t *testing.T) {
	t.Parallel()
	servers := object{}
	for name, entry := range transports {
		servers[name] = entry(t, mock.Options{})
	}
	c, cl := atLimit(t, servers, object{"limits": object{"messageBytes": 100000}})
	for _, step := range [][3]string{{"100000", "100000", "limits.messageBytes"}, {"100000", "300000", "xxx"}, {"300000", "150000", "limits.messageBytes"}} {
		c.writeDocument(strings.Replace(c.document(), `"messageBytes":`+step[0], `"messageBytes":`+step[1], 1))
		c.api("POST", "/document/reload", nil)
		for name := range servers {
			c.await(name, "connected")
			mustHold(t, cl.call(name+"__big", object{"bytes": 200000}), step[2])
		}
	}
}

func TestLimitsOfOneSession(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c, cl := atLimit(t, object{"slow": stdioMock(t, mock.Options{Journal: string(j)})})
	c.await("slow", "connected")
	waiting := c.client(modern)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range 256 {
		waiting.begin(ctx, "slow__sleep", object{"ms": 600000})
	}
	j.await(t, "tools/call", 256)
	mustHold(t, waiting.call("m__echo", nil), "256", "limits.callsPerSession")
	mustNotHold(t, cl.call("slow__echo", nil), "error")
	hangUp()
	eventually(t, func() error { return lacks(waiting.call("m__echo", nil), "arguments") })

	for i := range 1000 {
		cl.result("resources/subscribe", object{"uri": fmt.Sprint("mock://lib/", i)})
	}
	mustHold(t, cl.refusal("resources/subscribe", object{"uri": "mock://lib/more"}), "at most 1000")

	for count, want := range map[int]string{1000: "acknowledged", 1001: "at most 1000"} {
		listening := c.client(modern)
		body, headers := listening.encode("subscriptions/listen", object{"notifications": object{"resourceSubscriptions": numbered("mock://lib/%d", count)}})
		stream, err := listening.open(t.Context(), "POST", body, headers)
		must(t, err)
		heard := follow(t, stream)
		eventually(t, func() error { return lacks(heard.String(), want) })
	}

	searching, names := c.progressive("searching", legacy), strings.Fields(strings.Repeat("m__echo ", 21))
	mustHold(t, searching.describe(names[:20]...), "inputSchema")
	mustHold(t, searching.describe(names...), "20")
}

func TestLimitsOfWhatIsKept(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("e", 1023) + "\n"
	c, cl := atLimit(t, object{
		"below": stdioMock(t, mock.Options{Stderr: line, StderrRepeat: 240}, object{"logPayloads": true}), "above": stdioMock(t, mock.Options{Stderr: line, StderrRepeat: 4000}),
	})
	for name, most := range map[string]int{"below": 240, "above": 256} {
		c.await(name, "connected")
		eventually(t, func() error {
			if kept := strings.Count(c.api("GET", "/servers/"+name+"/log", nil), line[:1023]); kept < 240 || kept > most {
				return fmt.Errorf("%d KB of %s's stderr are kept", kept, name)
			}
			return nil
		})
	}
	for over, mark := range []string{"", "…"} {
		result := padded(`{"content":[],"more":"%s"}`, 64<<10+over)
		mustHold(t, cl.result("tools/call", toolCall("below__raw", object{"result": result})), result)
		arguments := padded(`{"more":"%s"}`, 64<<10+over)
		cl.call("below__recall", fromJSON[object](t, arguments))
		logged := fromJSON[struct {
			Calls []struct{ Arguments, Result string }
		}](t, c.api("GET", "/calls", nil)).Calls
		if logged[0].Arguments != arguments[:64<<10]+mark || logged[1].Result != result[:64<<10]+mark {
			t.Fatalf("%d and %d bytes are logged", len(logged[0].Arguments), len(logged[1].Result))
		}
	}
}

func TestLimitOfTheCallLogsAge(t *testing.T) {
	t.Parallel()
	c, cl := atLimit(t, nil)
	cl.call("m__echo", nil)
	cl.call("m__recall", nil)
	c.stop()
	for tool, age := range map[string]time.Duration{"m__echo": 30*24*time.Hour - time.Hour, "m__recall": 30*24*time.Hour + time.Hour} {
		c.inDatabase(`UPDATE calls SET id = id - $1 WHERE name = $2`, age.Microseconds(), tool)
	}
	c.start()
	eventually(t, func() error { return lacks(c.api("GET", "/calls", nil), `"total":1,`, "m__echo") })
}

func TestLimitsOfFiles(t *testing.T) {
	t.Parallel()
	skills, files := t.TempDir(), t.TempDir()
	write := func(path, text string) string {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	servers, agents, remote := object{}, object{}, serveHTTP(t, mock.NewHTTP(mock.Options{}))
	for name, over := range map[string]int{"below": 0, "above": 1} {
		servers[name] = object{"url": remote + "/mcp", "headers": object{"X-Key": "${file:" + write(filepath.Join(files, name+".txt"), padded("%s", 1<<20+over)) + "}"}}
		write(filepath.Join(skills, name, "SKILL.md"), padded("---\ndescription: d\n---\n%s", 1<<20+over))
		write(filepath.Join(files, name, "mcp-config.yaml"), padded("mcpServers: {own: {command: x}}\n#%s", 64<<10+over))
		agents[name] = object{"dir": filepath.Join(files, name)}
	}
	// Within their size, and made to cost the most.
	write(filepath.Join(skills, "deep", "SKILL.md"), "---\ndescription: d\nx: "+strings.Repeat("[", 30_000)+strings.Repeat("]", 30_000)+"\n---\nx")
	c, _ := atLimit(t, servers, skillsIn(skills), object{"agents": agents})
	c.await("below", "connected")
	mustHold(t, c.await("above", "invalid").Reason, "limit of 1.0 MiB")
	eventually(t, func() error { return lacks(c.api("GET", "/skills", nil), "skill__below", "1 MB", "nest too deeply") })
	mustNotHold(t, c.api("GET", "/skills", nil), "skill__above")
	eventually(t, func() error { return lacks(c.api("GET", "/agent-files", nil), `"own`, "limit of 64 KiB") })
}
