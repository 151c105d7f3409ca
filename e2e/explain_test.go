package e2e

import (
	"slices"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestExplainAgreesWithWhatACallMeets(t *testing.T) {
	t.Parallel()
	tools := []string{`{"name":"shapeless","inputSchema":{}}`, mock.Tool("odd name"), mock.Tool("asked"), mock.Tool("saved"), mock.Tool("off")}
	c := startConsole(t, merged(withServers(object{
		"m":        stdioMock(t, mock.Options{Tools: tools}, object{"toolFilter": object{"exclude": []string{"raw"}}}),
		"down":     object{"command": "no-such-command"},
		"disabled": object{"command": "no-such-command", "enabled": false},
	}), object{
		"tools":     object{"deny": []string{"m__big", "down__drop"}},
		"audiences": object{"personal": object{"toolOverrides": object{"m/asked": "ask", "m/saved": "ask"}}},
	}))
	c.await("m", "connected")
	c.await("down", "unreachable")
	cl := c.connect(c.newToken("laptop"), modern)
	c.run("session", "deny", "laptop", "m/off")
	done := cl.begin(t.Context(), "m__saved", nil)
	c.run("approvals", "allow", c.waiting(1)[0].ID, "--scope", "session")
	<-done

	listed := cl.toolNames()
	for _, want := range []struct{ name, verdict, layer, path, call string }{
		{"m__echo", "allow", "approval", "", `"echo"`},
		{"m/odd name", "allow", "approval", "", "odd name"},
		{"m__saved", "allow", "grant", "", "saved"},
		{"m__asked", "ask", "approval", "audiences.personal.toolOverrides", "denied by admin"},
		{"m__raw", "deny", "filter", "mcp.servers.m.toolFilter", ""},
		{"m__shapeless", "deny", "server", "mcp.servers.m", ""},
		{"M/big", "deny", "tools", "tools.deny", ""},
		{"m__off", "deny", "session", "", ""},
		{"down__drop", "deny", "tools", "tools.deny", ""},
		{"down/read", "allow", "approval", "", "is down"},
		{"disabled__read", "deny", "server", "mcp.servers.disabled.enabled", ""},
	} {
		got := fromJSON[struct {
			Tool, Verdict, Layer, Path, Reason, Status string
			Layers                                     []struct{ Layer string }
			Notes                                      []string
		}](t, c.run("explain", "laptop", want.name, "--json"))
		up := got.Status == "connected"
		if got.Verdict != want.verdict || got.Layer != want.layer || got.Path != want.path || len(got.Layers) < 9 ||
			slices.Contains(listed, got.Tool) != (up && got.Verdict != "deny") || len(got.Notes) > 0 != (want.call == "is down") {
			t.Fatalf("%+v is explained as %+v", want, got)
		}
		done := cl.begin(t.Context(), got.Tool, nil)
		switch got.Verdict {
		case "ask":
			c.run("approvals", "deny", c.waiting(1)[0].ID)
		case "deny":
			quoted := toJSON(got.Reason)
			want.call = "is not available to this session. " + quoted[1:len(quoted)-1]
		}
		mustHold(t, <-done, want.call)
	}
	mustHold(t, c.run("explain", "laptop", "m__raw"), "m__raw for laptop: deny.", ">  filter", "sandbox")
	mustHold(t, c.refused("explain", "laptop", "m__remembr"), "Did you mean m__remember?")
	mustHold(t, c.refused("explain", "laptop", "remember"), "Did you mean m__remember?")
	mustHold(t, c.refused("explain", "laptop", "m"), "m is a server")
}
