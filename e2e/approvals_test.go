package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

// askingConsole has one server, m, whose calls wait for approval.
func askingConsole(t *testing.T) (*console, journal) {
	log := newJournal(t)
	c := startConsole(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{Journal: string(log)}, object{"approval": "ask"})}))
	c.await("m", "connected")
	return c, log
}

func TestAHeldCallReportsProgressAndRunsOnce(t *testing.T) {
	t.Parallel()
	c, log := askingConsole(t)
	for i, era := range eras {
		cl := c.client(era)
		const arguments = "{\"id\":12345678901234567890,\"path\":\"\\u0061\u202etxt.exe\"}"
		done := make(chan string, 1)
		go func() {
			reply, _ := cl.round(t.Context(), "tools/call", object{"name": "m__echo", "arguments": json.RawMessage(arguments), "_meta": object{"progressToken": "mine"}})
			done <- textOf(reply)
		}()
		id := c.waiting(1)[0].ID
		cl.awaitHeard("notifications/progress", `"mine"`, "Waiting for approval")
		mustHold(t, c.api("GET", "/approvals", nil), arguments)
		mustHold(t, c.run("approvals", "list"), id, "12345678901234567890", `"a\u202etxt.exe"`)
		if status, _ := c.apiAs(cl.token, "POST", "/approvals/"+id, object{"answer": "once"}); status != 401 || log.count("tools/call") != i {
			t.Fatalf("the session's own token got HTTP %d, and the server has:\n%s", status, log)
		}

		var answers sync.WaitGroup
		var accepted atomic.Int32
		for range 8 {
			answers.Go(func() {
				if status, _ := c.apiAs(c.adminToken(), "POST", "/approvals/"+id, object{"answer": "once"}); status == 200 {
					accepted.Add(1)
				}
			})
		}
		answers.Wait()
		mustHold(t, <-done, arguments)
		if accepted.Load() != 1 || log.count("tools/call") != i+1 {
			t.Fatalf("%d answers were accepted, and the server has:\n%s", accepted.Load(), log)
		}
	}
}

func TestAHeldCallNeverRunsOnceItHasLapsed(t *testing.T) {
	t.Parallel()
	edit := func(old, next string) func(*console, context.CancelFunc) {
		return func(c *console, _ context.CancelFunc) { c.writeDocument(strings.Replace(c.document(), old, next, 1)) }
	}
	command := func(args ...string) func(*console, context.CancelFunc) {
		return func(c *console, _ context.CancelFunc) { c.run(args...) }
	}
	for name, lapse := range map[string]struct {
		cause func(*console, context.CancelFunc)
		says  string
	}{
		"denied":          {func(c *console, _ context.CancelFunc) { c.run("approvals", "deny", c.waiting(1)[0].ID) }, "denied by admin"},
		"caller gone":     {func(_ *console, hangUp context.CancelFunc) { hangUp() }, "broken"},
		"revoked":         {command("session", "revoke", "laptop"), "revoked"},
		"switched off":    {command("session", "deny", "laptop", "m__echo"), "switched off"},
		"made read-only":  {command("session", "set", "laptop", "--posture", "read-only"), "read-only"},
		"owner disabled":  {command("users", "disable", "ada"), "owner changed"},
		"owner promoted":  {command("users", "role", "ada", "admin"), "owner changed"},
		"policy denies":   {edit(`"mcp":`, `"tools":{"deny":["m__echo"]},"mcp":`), "tools.deny"},
		"server replaced": {edit(`"command":`, `"env":{"STAGE":"live"},"command":`), "server or its tools changed"},
	} {
		for _, era := range eras {
			t.Run(name+" "+era, func(t *testing.T) {
				t.Parallel()
				c, log := askingConsole(t)
				ctx, hangUp := context.WithCancel(t.Context())
				defer hangUp()
				done := c.connect(c.invite("ada", "member").session("laptop"), era).begin(ctx, "m__echo", nil)
				id := c.waiting(1)[0].ID
				lapse.cause(c, hangUp)
				mustHold(t, <-done, lapse.says)
				c.waiting(0)
				mustHold(t, c.refused("approvals", "allow", id, "--scope", "always"), "not waiting")
				mustHold(t, c.api("GET", "/grants", nil), `"grants":[]`)
				c.stop()
				mustNotHold(t, log.String(), "tools/call")
			})
		}
	}
}

func TestAHeldCallEndsAtItsDeadlineOrWhenCancelled(t *testing.T) {
	t.Parallel()
	c, log := askingConsole(t)
	cl := c.client(legacy)
	done := cl.begin(t.Context(), "m__echo", nil)
	c.waiting(1)
	cl.post(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, cl.ids.Load()), nil)
	<-done
	c.waiting(0)
	mustHold(t, c.api("GET", "/calls?outcome=cancelled", nil), "while it waited for approval. It was not run.")

	c.stop()
	c.writeDocument(strings.Replace(c.document(), `"mcp":{`, `"mcp":{"approvalTimeoutMs":200,`, 1))
	c.start()
	for _, era := range eras {
		mustHold(t, c.client(era).call("m__echo", nil), "error: ", "nobody answered within 200ms")
	}
	c.waiting(0)
	mustNotHold(t, log.String(), "tools/call")
}

func TestSavedApprovalsCoverWhatTheySay(t *testing.T) {
	t.Parallel()
	c, _ := askingConsole(t)
	ada, bob := c.invite("ada", "member"), c.invite("bob", "member")
	first, second, his := c.connect(ada.session("first"), legacy), c.connect(ada.session("second"), modern), c.connect(bob.session("his"), modern)
	asks := func(cl *client, tool string, answer ...string) string {
		t.Helper()
		done := cl.begin(t.Context(), tool, nil)
		c.run(append(append([]string{"approvals"}, answer...), c.waiting(1)[0].ID)...)
		return <-done
	}
	runs := func(cl *client, tool string) {
		t.Helper()
		mustNotHold(t, cl.call(tool, object{"any": "arguments"}), "error")
	}

	done := first.begin(t.Context(), "m__echo", nil)
	id := c.waiting(1)[0].ID
	mustHold(t, bob.run("approvals", "list")+bob.refused("approvals", "allow", id), "No call is waiting", "not waiting")
	mustHold(t, ada.refused("approvals", "allow", id, "--scope", "deny"), "once, session or always")
	ada.run("approvals", "allow", id, "--scope", "session")
	mustNotHold(t, <-done, "error")
	runs(first, "m__echo")
	mustHold(t, asks(first, "m__recall", "deny"), "denied")
	mustNotHold(t, asks(second, "m__echo", "allow", "--scope", "always"), "error")

	c.restart()
	runs(c.connect(ada.session("third"), modern), "m__echo")
	mustHold(t, asks(his, "m__echo", "deny"), "denied")
	mustHold(t, bob.run("approvals", "grants"), "No approvals")
	grants := fromJSON[struct{ Grants []struct{ ID string } }](t, ada.run("approvals", "grants", "--json")).Grants
	bob.refused("approvals", "revoke", grants[0].ID)
	ada.run("approvals", "revoke", grants[0].ID)
	mustHold(t, asks(second, "m__echo", "deny"), "denied")
	runs(first, "m__echo")

	// prompt asks whatever is saved, and saves nothing.
	c.stop()
	c.writeDocument(strings.Replace(c.document(), `"ask"`, `"prompt"`, 1))
	c.start()
	mustNotHold(t, asks(first, "m__echo", "allow", "--scope", "always"), "error")
	mustNotHold(t, c.run("approvals", "grants"), "(any)")
}
