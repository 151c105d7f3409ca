package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

// None of these checks waits: a change binds every replica by the time that it is acknowledged.
func TestAChangeBindsTheNextCallOnAnotherReplica(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{})}))
	r.await("m", "connected")
	for round := range 10 {
		here, there := r.a, r.b
		if round%2 == 1 {
			here, there = there, here
		}
		name := fmt.Sprint("laptop-", round)
		cl := there.connect(here.newToken(name), eras[round/2%2])
		mustHold(t, cl.call("m__echo", object{"word": "first"}), "first")
		here.api("POST", "/sessions/"+name+"/switches", object{"tool": "m__echo", "on": false})
		mustHold(t, cl.call("m__echo", nil), "not available")
		here.api("DELETE", "/sessions/"+name, nil)
		mustBeUnauthorized(t, cl)
	}

	member := r.a.invite("sam", "member")
	cl := r.b.connect(member.session("theirs"), legacy)
	ended := cl.listen()
	cl.call("m__remember", object{"text": "as a member"})
	r.a.api("PUT", "/servers/m/enabled", object{"enabled": false})
	mustHold(t, cl.call("m__echo", nil), "not available")
	cl.awaitHeard("tools/list_changed")
	r.a.api("PATCH", "/users/sam", object{"disabled": true})
	mustBeUnauthorized(t, cl)
	<-ended
}

func TestReplicasShareTheDocumentAndLoseNoEdit(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, "// brought along\n"+toJSON(withServers(object{"m": stdioMock(t, mock.Options{}, object{"env": object{"KEY": "${secret:key}"}})})))
	r.await("m", "invalid")
	cl := r.b.client(modern)
	for _, value := range []string{"first-value", "second-value"} {
		r.a.api("PUT", "/secrets/key", object{"value": value})
		r.await("m", "connected")
		mustHold(t, cl.call("m__process", nil), "KEY="+value)
	}
	before := r.b.server("m").PID
	r.a.api("POST", "/servers/m/reconnect", nil)
	mustNotHold(t, cl.call("m__process", nil), fmt.Sprintf("pid=%d\n", before))

	var edits sync.WaitGroup
	var names []string
	for i := range 12 {
		name := fmt.Sprint("added-", i, "-")
		names = append(names, name)
		edits.Go(func() {
			r.front.api("POST", "/servers", object{"name": name, "entry": object{"command": "none", "enabled": false}})
		})
	}
	edits.Wait()
	r.b.stop()
	must(t, os.Remove(r.b.documentPath()))
	r.b.start()
	for _, c := range []*console{r.a, r.b} {
		mustHold(t, c.api("GET", "/document", nil), append(names, "// brought along", "PostgreSQL")...)
	}
	mustNotHold(t, r.a.document(), "added-")

	// A command with no console of its own joins for as long as it runs.
	r.b.stop()
	cl = cl.at(r.a)
	r.b.run("mcp", "disable", "m")
	mustHold(t, cl.call("m__echo", nil), "not available")
}

func TestAPinnedToolIsAcceptedOnceForAllReplicas(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, withServers(object{"m": transports["streamable-http"](t, mock.Options{}, object{"pin": true})}))
	r.await("m", "connected")
	cl := r.b.client(legacy)
	cl.call("m__define", object{"tool": `{"name":"late","inputSchema":{"type":"object"}}`})
	var changes []struct{ Hash string }
	for _, c := range []*console{r.b, r.a} {
		eventually(t, func() error { return lacks(c.api("GET", "/servers/m/changes", nil), "late") })
		changes = fromJSON[struct{ Changes []struct{ Hash string } }](t, c.api("GET", "/servers/m/changes", nil)).Changes
	}
	mustHold(t, cl.call("m__late", nil), "not available")
	r.a.api("POST", "/servers/m/changes/accept", object{"hashes": []string{changes[0].Hash}})
	if got := cl.call("m__late", nil); got != "late" {
		t.Fatal(got)
	}
}

func TestASignInOnOneReplicaServesAllAndIsRefreshedOnce(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	r := startReplicas(t, withServers(object{"m": g.entry()}))
	r.await("m", "awaiting-auth")
	callback := approveAt(t, r.a.beginSignIn("m"))
	mustHold(t, browseTo(t, r.b.url+callback[len(r.front.url):]), "The probe succeeded")
	r.await("m", "connected")

	cl := r.front.client(modern)
	g.Expire()
	var calls []<-chan string
	for i := range 40 {
		calls = append(calls, cl.begin(t.Context(), "m__echo", object{"word": fmt.Sprint("call-", i)}))
	}
	for i, call := range calls {
		mustHold(t, <-call, fmt.Sprint("call-", i))
	}
	wantCount(t, g, "refresh", 1)
	wantCount(t, g, "reuse", 0)

	r.a.api("POST", "/servers/m/logout", nil)
	mustHold(t, cl.at(r.b).call("m__echo", nil), "needs a sign-in")
	r.await("m", "awaiting-auth")
}

func TestACommandOnTheDatabaseLinksToTheReplicas(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, withServers(object{"up": stdioMock(t, mock.Options{}), "down": stdioMock(t, mock.Options{ExitCode: 3})}))
	r.await("up", "connected")
	r.await("down", "unreachable")
	apart := newConsole(t, nil, r.a.env...)
	mustHold(t, apart.run("login-link"), r.front.url+"/login/link")
	mustHold(t, apart.run("session", "create", "laptop"), r.front.url+"/mcp")
	mustHold(t, apart.run("status"), "Its replicas are at "+r.front.url)
	mustHold(t, apart.run("mcp", "list"), "connected", "exit status 3")

	r.a.stop()
	r.b.stop()
	apart.env = append(slices.Clip(apart.env), "CONSOLE_PUBLIC_URL=https://console.example")
	mustHold(t, apart.run("login-link"), "https://console.example/login/link")
}

func TestPagesShowEachReplicasViewOfAServer(t *testing.T) {
	t.Parallel()
	// The command is only on one replica's machine.
	folder := t.TempDir()
	must(t, os.Symlink(stdioMock(t, mock.Options{})["command"].(string), folder+"/a"))
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"command": folder + "/${REPLICA}"})}))
	r.a.await("m", "connected")
	eventually(t, func() error { return lacks(r.a.run("status"), "On the replica b, m is unreachable") })

	b := r.a.browseDirectly()
	b.open("/settings/mcp")
	b.waitText("#servers", "on replica b")
	b.look("replicas-list")
	b.clickText("#servers .hint a", "b")
	b.waitText("#replicas", "Unreachable")
	b.look("replicas-server")
	r.b.kill()
	b.waitGone("#replicas")
}

func TestAPersonalLoginServesItsUserOnEveryReplica(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	r := startReplicas(t, sharedWithTeam(object{"m": g.entry(perRequester)}))
	r.await("m", "awaiting-auth")
	ann := r.a.invite("ann", "member")
	ann.run("mcp", "login", "m", "--code", ownSignIn(t, r.a, ann))
	cl := r.b.connect(ann.session("s"), modern)
	eventually(t, func() error { return lacks(toJSON(cl.toolNames()), "m__whoami") })
	mustHold(t, cl.call("m__whoami", nil), "I am ann")
	mustHold(t, r.b.client(legacy).call("m__whoami", nil), "Sign in with your own account")
}

func TestAnOnDemandServerIsListedByEveryReplica(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, nil)
	r.a.api("POST", "/servers", object{"name": "m", "entry": stdioMock(t, mock.Options{}, object{"start": "on-demand"})})
	for _, c := range []*console{r.b, r.a} {
		cl := c.client(modern)
		eventually(t, func() error { return lacks(toJSON(cl.toolNames()), "m__echo") })
	}
}

func TestAServerNameTooLongToStoreIsHeldLikeAnyMistake(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	version := fromJSON[struct{ Version string }](t, r.a.api("GET", "/document", nil)).Version
	document := withServers(object{"m": stdioMock(t, mock.Options{}), strings.Repeat("long", 2500): object{"command": "none"}})
	r.a.api("PUT", "/document", object{"text": toJSON(document), "version": version})
	mustHold(t, r.b.api("GET", "/servers", nil), "the name is longer than")
	r.await("m", "connected")
	mustHold(t, r.b.client(modern).call("m__echo", object{"word": "still served"}), "still served")
}
