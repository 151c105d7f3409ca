package e2e

import (
	"fmt"
	"testing"
)

// person is a user other than the first admin, with an API token.
type person struct {
	*console
	name, link, token string
}

func (c *console) invite(name, role string) person {
	c.t.Helper()
	link := fromJSON[struct{ URL string }](c.t, c.api("POST", "/users", object{"name": name, "role": role})).URL
	token := fromJSON[struct{ Token string }](c.t, c.api("POST", "/tokens", object{"name": "tests", "user": name})).Token
	// A console that only runs commands, with this user's token.
	remote := &console{t: c.t, home: c.t.TempDir(), url: c.url, env: []string{"CONSOLE_URL=" + c.url, "CONSOLE_TOKEN=" + token}}
	return person{remote, name, link, token}
}

// session makes one of the person's sessions, and returns its token.
func (p person) session(name string, flags ...string) string {
	p.t.Helper()
	return fromJSON[struct{ Token string }](p.t, p.run(append([]string{"session", "create", name, "--json"}, flags...)...)).Token
}

// sharedWithTeam is a document whose servers are all open to the team audience.
func sharedWithTeam(servers object, more ...object) object {
	return merged(withServers(servers), append([]object{{"audiences": object{"team": object{"mode": "all"}}}}, more...)...)
}

type heldCall struct{ ID, Session, Tool string }

// waiting waits until the inbox has that many calls.
func (c *console) waiting(count int) (calls []heldCall) {
	c.t.Helper()
	eventually(c.t, func() error {
		if calls = fromJSON[struct{ Approvals []heldCall }](c.t, c.api("GET", "/approvals", nil)).Approvals; len(calls) != count {
			return fmt.Errorf("the inbox has %+v, want %d calls", calls, count)
		}
		return nil
	})
	return calls
}

func mustBeUnauthorized(t testing.TB, cl *client) {
	t.Helper()
	if status, body := cl.post(cl.encode("tools/list", nil)); status != 401 {
		t.Fatalf("the token still gets HTTP %d: %.200s", status, body)
	}
}
