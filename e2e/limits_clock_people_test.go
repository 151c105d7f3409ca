//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

// expires is happens for a time too long to keep the console running.
func (c *clocked) expires(t *testing.T, after time.Duration, what string, works func() bool) {
	t.Helper()
	c.skipTo(time.Now().Add(after - time.Second))
	happens(t, time.Second, what+" expires", func() bool { return !works() })
}

// tryPassword returns the API's answer to a name and a password.
func (c *console) tryPassword(name, password string) string {
	return browseTo(c.t, strings.Replace(c.url, "//", "//"+url.UserPassword(name, password).String()+"@", 1)+"/api/v1/chats")
}

func TestLimitsOfTimeForPeople(t *testing.T) {
	t.Parallel()
	onTheClock(t, "a link lasts 24 hours", func(t *testing.T) {
		c := startClocked(t, "{}")
		link := c.invite("ada", "member").link
		c.expires(t, aDay, "the link", func() bool { return strings.HasPrefix(browseTo(t, link), "HTTP 200") })
		mustHold(t, browseTo(t, link), "expired")
	})
	onTheClock(t, "a sign-in lasts 30 days", func(t *testing.T) {
		c := startClocked(t, "{}")
		// A copy of the cookie outlasts the browser's own regard for its age.
		v, home := c.visitBy(c.invite("ada", "member").link), &url.URL{Scheme: "http", Host: c.host.address}
		cookie := v.client.Jar.Cookies(home)
		c.expires(t, 30*aDay, "the sign-in", func() bool {
			v.client.Jar.SetCookies(home, cookie)
			return strings.Contains(v.read(t, "/account", nil), "Sign out")
		})
	})
	onTheClock(t, "an API token lasts up to 3650 days", func(t *testing.T) {
		c := startClocked(t, "{}")
		for _, life := range []string{"999ms", "3651d", "87600h1s"} {
			c.mustRefusePost("/tokens", object{"name": "t", "expiresIn": life}, "from 1s to 3650d")
		}
		c.api("POST", "/tokens", object{"name": "brief", "expiresIn": "1s"})
		token := fromJSON[struct{ Token string }](t, c.api("POST", "/tokens", object{"name": "t", "expiresIn": "3650d"})).Token
		c.expires(t, 3650*aDay, "the token", func() bool { status, _ := c.apiAs(token, "GET", "/chats", nil); return status == http.StatusOK })
	})
	// internal/auth counts the guesses from other addresses, which need not each be hashed.
	onTheClock(t, "ten wrong passwords hold a name up for a minute", func(t *testing.T) {
		c := startClocked(t, "{}")
		c.visitBy(c.invite("ada", "member").link)
		for range 9 {
			mustHold(t, c.tryPassword("ada", "a slip"), "HTTP 401")
		}
		mustHold(t, c.tryPassword("ada", browserPassword), "HTTP 200")
		mustHold(t, c.tryPassword("ada", "a slip"), "HTTP 401")
		mustHold(t, c.tryPassword("ada", browserPassword), "HTTP 429", "10 a minute")
		mustHold(t, c.tryPassword("admin", "a slip"), "HTTP 401")
		happens(t, time.Minute, "she gets in", func() bool { return strings.HasPrefix(c.tryPassword("ada", browserPassword), "HTTP 200") })
	})
}

func TestLimitsOfTimeForWhatIsKept(t *testing.T) {
	t.Parallel()
	onTheClock(t, "a vanished entry keeps its secrets for 30 days", func(t *testing.T) {
		c := startClocked(t, "{}")
		c.api("POST", "/servers", object{"name": "m", "entry": memoryMock(t, mock.Options{}, object{"headers": object{"X-Key": "a-stored-value"}})})
		c.writeDocument("{}")
		c.api("POST", "/document/reload", nil)
		c.skipTo(time.Now().Add(30*aDay - time.Minute))
		happensBetween(t, time.Minute, time.Minute+time.Hour, "they go", func() bool { return !strings.Contains(c.api("GET", "/secrets", nil), "m.X-Key") })
	})
	onTheClock(t, "a call is kept for 30 days, and pruned within the hour", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		c.client(legacy).call("m__echo", nil)
		c.skipTo(time.Now().Add(30*aDay - time.Minute))
		happensBetween(t, time.Minute, time.Minute+time.Hour, "it goes", func() bool { return !strings.Contains(c.api("GET", "/calls", nil), "m__echo") })
	})
	onTheClock(t, "an edit of the document or of a skill applies within a second", func(t *testing.T) {
		skills := t.TempDir()
		c := startClocked(t, skillsIn(skills))
		time.Sleep(time.Second)
		c.writeDocument(merged(skillsIn(skills), withServers(object{"m": memoryMock(t, mock.Options{})})))
		happensBetween(t, time.Millisecond, time.Second-time.Millisecond, "the server is there", c.is("connected"))
		must(t, os.WriteFile(filepath.Join(skills, "SKILL.md"), []byte("---\nname: late\ndescription: d\n---\nx"), 0o600))
		happensBetween(t, time.Millisecond, time.Second-time.Millisecond, "the skill is there", func() bool { return strings.Contains(c.api("GET", "/skills", nil), "skill__late") })
	})
	onTheClock(t, "a page's stream has a comment every 20 s", func(t *testing.T) {
		c := startClocked(t, "{}")
		stream, err := c.visitBy(c.invite("ada", "member").link).open(t.Context(), "/approvals", true, nil)
		must(t, err)
		heard := follow(t, stream)
		synctest.Wait()
		drawn := heard.String()
		happensBetween(t, 20*time.Second, 23*time.Second, "something more comes", func() bool { return heard.String() != drawn })
	})
}

func TestLimitsOfTimeForALogin(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, quirks provider.Quirks) (*clocked, *provider.Provider) {
		p := provider.New(quirks, mock.Options{})
		return startClocked(t, withServers(object{"m": object{"url": serveInMemory(t, p) + "/mcp", "auth": "oauth"}})), p
	}
	onTheClock(t, "a sign-in has 10 minutes", func(t *testing.T) {
		c, _ := start(t, provider.Quirks{})
		first, second := c.beginSignIn("m"), c.beginSignIn("m")
		time.Sleep(10*time.Minute - time.Millisecond)
		mustHold(t, browseTo(t, first), "The probe succeeded")
		time.Sleep(2 * time.Millisecond)
		mustHold(t, browseTo(t, second), "within 10 minutes")
	})
	onTheClock(t, "five sign-ins can be open at once", func(t *testing.T) {
		c, _ := start(t, provider.Quirks{})
		var begun []string
		for range 6 {
			begun = append(begun, c.beginSignIn("m"))
			time.Sleep(time.Second)
		}
		mustNotHold(t, browseTo(t, begun[0]), "HTTP 200")
		mustHold(t, browseTo(t, begun[1]), "The probe succeeded")
	})
	for life, early := range map[time.Duration]time.Duration{10 * time.Minute: 2 * time.Minute, 30 * time.Minute: 5 * time.Minute} {
		onTheClock(t, fmt.Sprint("a token of ", life, " is refreshed ", early, " early"), func(t *testing.T) {
			c, p := start(t, provider.Quirks{Lifetime: int(life.Seconds())})
			due := time.Now().Add(life - early)
			c.signInTo("m")
			happensBetween(t, time.Until(due), time.Until(due)+time.Second/2, "it is refreshed", func() bool { return p.Count("refresh") == 1 })
		})
	}
	onTheClock(t, "a provider has 15 s to answer", func(t *testing.T) {
		var delay atomic.Int64
		c := startClocked(t, withServers(object{"m": merged(intercepting(t, provider.New(provider.Quirks{}, mock.Options{}), func(_ http.ResponseWriter, r *http.Request, _ string) bool {
			if strings.HasSuffix(r.URL.Path, "oauth-authorization-server") {
				time.Sleep(time.Duration(delay.Load()))
			}
			return false
		}), object{"auth": "oauth"})}))
		delay.Store(int64(15*time.Second + time.Millisecond))
		mustHold(t, lasts(t, 15*time.Second, func() string { _, text := c.apiAs(c.adminToken(), "POST", "/servers/m/login", nil); return text }), "No usable answer")
		delay.Store(int64(15*time.Second - time.Millisecond))
		c.signInTo("m")
	})
}

func TestLimitsOfTimeForAChat(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) (talk, *scriptedModel, *clocked) {
		model := newModelOn(t, serveInMemory)
		c := startClocked(t, model.section())
		return c.talk(), model, c
	}
	onTheClock(t, "a model may be silent for 5 min", func(t *testing.T) {
		k, model, _ := start(t)
		for silence, want := range map[time.Duration]string{5*time.Minute - time.Millisecond: "at last", 5*time.Minute + time.Millisecond: "sent nothing for 5m"} {
			model.will(func(w http.ResponseWriter, r *http.Request) { time.Sleep(silence); says("at last")(w, r) })
			k = k.c.talk()
			k.send("Hello")
			time.Sleep(silence)
			mustHold(t, k.settled(), want)
		}
	})
	onTheClock(t, "a request is tried twice more, after up to 10 s", func(t *testing.T) {
		k, model, _ := start(t)
		busy := func(ms string) cue {
			return fails(429, `{"error":"busy now"}`, "X-Should-Retry", "true", "Retry-After-Ms", ms)
		}
		model.will(busy("10000"), busy("10000"), says("third time"), busy("1"), busy("1"), busy("1"), busy("10001"), says("too late"))
		mustHold(t, k.say("Hello"), "third time")
		mustHold(t, k.c.talk().say("Hello"), "busy now")
		mustHold(t, k.c.talk().say("Hello"), "busy now")
		if requests, _ := model.asked(); len(requests) != 7 {
			t.Fatalf("%d requests were made", len(requests))
		}
	})
	onTheClock(t, "a reply is saved twice a second", func(t *testing.T) {
		k, model, c := start(t)
		model.will(func(w http.ResponseWriter, r *http.Request) {
			for _, word := range []string{"first", "499ms", "501ms"} {
				streamChunk(w, object{"content": word + " "}, nil)
				time.Sleep(map[string]time.Duration{"first": 499 * time.Millisecond, "499ms": 2 * time.Millisecond}[word])
			}
			<-r.Context().Done()
		})
		k.send("Hello")
		happensBetween(t, 501*time.Millisecond, 501*time.Millisecond, "more is saved", func() bool { return strings.Contains(c.storedChat(k.id), "499ms") })
	})
	onTheClock(t, "a wait for events lasts up to 5 min", func(t *testing.T) {
		_, _, c := start(t)
		for asked, want := range map[int]time.Duration{299_999: 5*time.Minute - time.Millisecond, 300_001: 5 * time.Minute} {
			lasts(t, want, func() string { return c.api("GET", fmt.Sprint("/chat-events?waitMs=", asked), nil) })
		}
	})
}
