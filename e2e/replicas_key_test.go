package e2e

import (
	"net/http"
	"strings"
	"testing"

	"mcpconsole/store/storetest"
)

func TestKeyIsRotatedOnlyOnceEveryReplicaHasTheNewOne(t *testing.T) {
	t.Parallel()
	r, next := startReplicas(t, nil), strings.Repeat("ab", 32)
	r.a.run("secrets", "set", "kept", "some-value")
	restartWith := func(c *console, keys string) {
		c.env = append(c.env, "CONSOLE_SECRET_KEY="+keys)
		c.restart()
	}
	restartWith(r.a, next+","+storetest.Key)
	if status, body := r.a.apiAs(r.a.adminToken(), "POST", "/key/rotate", object{"key": next}); status != http.StatusBadRequest || !strings.Contains(body, "replica b does not have") {
		t.Fatalf("HTTP %d: %s", status, body)
	}
	mustHold(t, r.b.run("secrets", "list"), "kept")

	restartWith(r.b, next+","+storetest.Key)
	r.a.api("POST", "/key/rotate", object{"key": next})
	mustHold(t, r.b.run("secrets", "list"), "kept")
	restartWith(r.b, next)
	mustHold(t, r.b.run("secrets", "list"), "kept")
}
