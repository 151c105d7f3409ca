package views

import (
	"slices"
	"testing"

	"mcpconsole/internal/foreign"
)

// The console reads other clients' formats for its Add box, so it can check what it writes.
func TestSnippetsReadBackAsTheConsole(t *testing.T) {
	c := Connection{BaseURL: "http://[::1]:5199", Program: `C:\Program Files\"console".exe`, Token: "mcc_token"}
	for _, s := range c.snippets() {
		pasted, err := foreign.ParsePaste(s.text)
		drafts := pasted.Drafts
		if err != nil || len(drafts) != 1 || drafts[0].Name != "console" {
			t.Fatalf("%s: %v, %+v from %s", s.client, err, drafts, s.text)
		}
		e := drafts[0].Entry
		remote := e.URL == c.BaseURL+"/mcp" && e.Headers["Authorization"] == "Bearer "+c.Token
		bridged := e.Command == c.Program && slices.Equal(e.Args, []string{"connect"}) && e.Env["CONSOLE_URL"] == c.BaseURL && e.Env["CONSOLE_TOKEN"] == c.Token
		if remote == bridged || bridged != (s.client == "Claude Desktop") {
			t.Errorf("%s reads back as %+v", s.client, e)
		}
	}
}
