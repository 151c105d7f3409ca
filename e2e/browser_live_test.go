package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/config"
	"mcpconsole/views"
)

func TestBrowserServerTable(t *testing.T) {
	search := mcp.NewServer(&mcp.Implementation{Name: "search", Version: "1"}, nil)
	search.AddTool(&mcp.Tool{Name: "query", InputSchema: map[string]any{"type": "object"}}, nil)
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return search }, nil))
	t.Cleanup(remote.Close)
	c, b := signedIn(t, documentOf(map[string]config.Entry{
		"everything": {Command: filepath.Base(npmBin(t, "mcp-server-everything"))},
		"files":      {Command: "mcp-server-filesystem", Args: []string{"."}, Cwd: t.TempDir(), ToolFilter: config.ToolFilter{Include: []string{"read_*", "list_*"}}},
		"memory":     {Command: "npx", Args: []string{"-y", "@modelcontextprotocol/server-memory"}, Enabled: new(false)},
		"postgres":   {Command: "postgres-mcp-server", Args: []string{"--read-only"}},
		"search":     {URL: remote.URL + "/mcp"},
	}))
	row := func(name string) string { return "#" + views.ID("server", name) }
	b.waitText("#servers", "3 of 5 servers connected")
	b.waitText(row("postgres"), "Unreachable")
	b.look("servers")

	b.click(row("postgres") + " [aria-label=Probe]")
	b.waitText("#dialog .banner", "PATH")
	b.look("probe-failed")
	b.click("#dialog [aria-label=Close]")
	b.click(row("files") + " [aria-label=Probe]")
	b.waitText("#dialog", "The server works")
	b.look("probe-passed")
	b.click("#dialog [aria-label=Close]")

	pid := c.server("files").PID
	b.click(row("files") + " [aria-label=Reconnect]")
	b.waitText("ui-toast", "Reconnecting to files")
	eventually(t, func() error {
		if c.await("files", "connected").PID == pid {
			return errors.New("the old process still serves")
		}
		return nil
	})

	b.click(row("postgres") + " [aria-label=Remove]")
	b.waitText("#confirm :focus", "Cancel")
	b.look("confirm")
	b.clickText("#confirm button", "Cancel")
	b.click(row("files") + " .switch")
	if b.waitText(row("files"), "Disabled"); savedEntry(t, c, "postgres").Command == "" || *savedEntry(t, c, "files").Enabled {
		t.Errorf("the document is %s", c.document())
	}
	b.click(row("postgres") + " [aria-label=Remove]")
	b.click("#confirm-yes")
	b.waitGone(row("postgres"))

	b.fill("[name=q]", "nothing like it")
	b.waitText("#servers", "Nothing matches")
	b.look("servers-filtered")
	b.clickText("#servers a", "Clear the search")
	b.waitFor(row("search"))
	b.click("#master-switch")
	b.waitText("#notices", "MCP is switched off")
	b.waitText(row("search"), "Disabled")

	good := c.document()
	c.writeDocument("{\n  mcp: oops\n}")
	b.waitText("#notices", "line 2, column 8")
	b.click("#master-switch")
	b.waitFor("ui-toast.bad")
	b.look("servers-broken")
	c.writeDocument(good)
	b.waitGone("#notices .bad")

	b.open(views.ServerURL("overview", "search"))
	b.click("#server-header [aria-label=Remove]")
	b.click("#confirm-yes")
	if b.waitText("ui-toast", "Removed search"); strings.Contains(b.text("#servers"), remote.URL) {
		t.Error("the removed server is still listed")
	}
}

func TestBrowserFollowsAKilledChild(t *testing.T) {
	_, b := signedIn(t, documentOf(map[string]config.Entry{"child": awkwardServer(t, "0")}))
	b.open(views.ServerURL("overview", "child"))
	b.waitText(".facts", "process ")
	before := regexp.MustCompile(`process (\d+)`).FindStringSubmatch(b.text(".facts"))
	pid, _ := strconv.Atoi(before[1])
	child, err := os.FindProcess(pid)
	if err != nil || child.Kill() != nil {
		t.Fatalf("cannot kill process %d", pid)
	}
	b.until(`before => /process \d+/.exec(document.querySelector('.facts').innerText)?.some(now => now !== before)`, before[0])
	b.waitText("#server-header .status", "Connected")
	if history := b.text(".history"); strings.Count(history, "Connected") != 2 {
		t.Errorf("the history is %s", history)
	}
}

func TestBrowserRidesOutARestart(t *testing.T) {
	c, b := signedIn(t, nil)
	b.offline.Store(true)
	for name, end := range map[string]func(){"stopped": c.stop, "crashed": c.kill} {
		end()
		b.waitText("#lost", "Live updates stopped")
		c.writeDocument(withServers(object{name: object{"command": "server", "enabled": false}}))
		c.start()
		b.waitText("#servers", name)
		b.waitGone("#lost")
	}
	c.stop()
	b.click(".servers .switch")
	b.waitText("ui-toast", "did not answer")
	b.waitFor("#lost")
	b.look("stream-lost")
}

// BenchmarkStateChangeReachesPage times, in the browser, from the request that
// switches a server until its row is redrawn. That includes saving the document.
func BenchmarkStateChangeReachesPage(bench *testing.B) {
	servers := map[string]config.Entry{}
	for i := range 200 {
		servers["server-"+strconv.Itoa(i)] = config.Entry{Command: "no-such-program", Enabled: new(false)}
	}
	_, b := signedIn(bench, documentOf(servers))
	var total, worst float64
	for bench.Loop() {
		took := evaluate[float64](b, `async () => {
			await new Promise(rested => setTimeout(rested, 200));
			const row = document.querySelector('#servers tbody tr'), disabled = () => row.textContent.includes('Disabled');
			const before = disabled(), began = performance.now();
			row.querySelector('.switch').click();
			await new Promise(drawn => new MutationObserver((_, observer) => disabled() !== before && (observer.disconnect(), drawn()))
				.observe(row, {subtree: true, childList: true, characterData: true}));
			return performance.now() - began;
		}`)
		total, worst = total+took, max(worst, took)
	}
	bench.ReportMetric(0, "ns/op")
	bench.ReportMetric(total/float64(bench.N), "ms/change")
	bench.ReportMetric(worst, "worst-ms")
}
