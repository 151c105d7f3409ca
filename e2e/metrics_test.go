package e2e

import (
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func (c *console) metricsToken() string {
	return strings.TrimSpace(c.run("users", "token", "create", "prometheus", "--metrics"))
}

func (c *console) scrape(token string) (int, string) {
	return get(c.t, http.DefaultClient, c.url+"/metrics", "Authorization", "Bearer "+token, "Host", "replica-1:5199")
}

func TestMetricsFollowCallsAndServers(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{
		"Files": stdioMock(t, mock.Options{Journal: string(j)}), "held": stdioMock(t, mock.Options{}, object{"approval": "ask"}),
		"odd\"} 1\\": object{"command": "no-such-program"},
	}))
	token, cl := c.metricsToken(), c.client(legacy)
	await := func(series ...string) (text string) {
		t.Helper()
		for i := range series {
			series[i] = "\nmcp_console_" + series[i] + "\n"
		}
		eventually(t, func() error {
			_, text = c.scrape(token)
			return lacks(text, series...)
		})
		return text
	}
	cl.call("files__echo", nil)
	cl.call("files__echo", nil)
	cl.call("files__raw", object{"error": `{"code":1,"message":"no"}`})
	cl.call("made-up-name", nil)
	cl.begin(t.Context(), "held__echo", nil)
	cl.begin(t.Context(), "files__sleep", object{"ms": 60000})
	text := await(
		`calls_total{server="files",outcome="ok"} 2`, `calls_total{server="files",outcome="error"} 1`, `calls_total{server="held",outcome="ok"} 0`,
		`calls_total{server="",outcome="denied"} 1`, `call_duration_seconds_count{server="files"} 3`,
		`calls_in_flight 2`, `approvals_pending 1`, `child_processes 2`, `document_broken 0`,
		`server_state{server="files",state="connected"} 1`, `server_tools{server="files"} 12`, `server_tools{server="odd\"} 1\\"} 0`,
	)
	mustNotHold(t, text, "made-up-name")
	if basics := regexp.MustCompile(`(?m)^(go_goroutines|process_open_fds|process_resident_memory_bytes) [1-9]`); runtime.GOOS == "linux" && len(basics.FindAllString(text, -1)) != 3 {
		t.Errorf("the process's figures are missing from:\n%s", text)
	}

	c.run("mcp", "remove", "files")
	c.run("mcp", "remove", "held")
	mustNotHold(t, await(`calls_in_flight 0`, `approvals_pending 0`, `child_processes 0`), `server="files"`, `server="held"`)
}

func TestAMetricsTokenLastsAsLongAsItsAdmin(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	expect := func(token string, want int) {
		t.Helper()
		if status, body := c.scrape(token); status != want {
			t.Fatalf("got %d, want %d: %.200s", status, want, body)
		}
	}
	_, refusal := c.scrape("")
	mustHold(t, refusal, "console users token create NAME --metrics")
	mustHold(t, c.invite("bob", "member").refused("users", "token", "create", "p", "--metrics"), "only an admin")
	own, adas := c.metricsToken(), strings.TrimSpace(c.invite("ada", "admin").run("users", "token", "create", "p", "--metrics"))
	mustHold(t, c.run("users", "token", "list"), "/metrics")
	c.restart()
	expect(own, http.StatusOK)
	expect(adas, http.StatusOK)
	c.run("users", "role", "ada", "member")
	c.run("users", "token", "revoke", "prometheus")
	expect(own, http.StatusUnauthorized)
	expect(adas, http.StatusUnauthorized)
}

func TestEveryReplicaTakesAMetricsTokenUntilItsOwnerIsDeleted(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	ada := r.a.invite("ada", "admin")
	token, cl := strings.TrimSpace(ada.run("users", "token", "create", "p", "--metrics")), r.b.connect(ada.session("s"), modern)
	cl.call("m__echo", nil)
	for replica, calls := range map[*console]string{r.a: "0", r.b: "1"} {
		_, text := replica.scrape(token)
		mustHold(t, text, `calls_total{server="m",outcome="ok"} `+calls)
	}
	r.a.run("users", "delete", "ada", "--yes")
	scraped, _ := r.b.scrape(token)
	if called, _ := cl.post("{}", nil); scraped != http.StatusUnauthorized || called != http.StatusUnauthorized {
		t.Errorf("the other replica answers her tokens with %d and %d", scraped, called)
	}
}
