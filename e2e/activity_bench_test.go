package e2e

import (
	"fmt"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

// benchmarkPages times each page's HTML, as the browser fetches it, after a first fetch that is reported apart.
func benchmarkPages(bench *testing.B, b *browser, paths ...string) {
	for _, path := range paths {
		fetch := func() {
			if status := evaluate[int](b, `async path => { const r = await fetch(path); await r.text(); return r.status }`, path); status != 200 {
				bench.Fatalf("%s gave HTTP %d", path, status)
			}
		}
		bench.Run(path, func(bench *testing.B) {
			began := time.Now()
			fetch()
			first := time.Since(began)
			for bench.Loop() {
				fetch()
			}
			bench.ReportMetric(float64(first.Milliseconds()), "ms-first")
		})
	}
}

func BenchmarkActivityWithAMillionCalls(bench *testing.B) {
	c := newConsole(bench, nil)
	c.run("calls")
	c.backfill(1_000_000, 29*24*time.Hour)
	c.start()
	b := newBrowser(bench, c.url)
	b.signIn(c.link)
	benchmarkPages(bench, b, "/activity", "/activity?range=all", "/activity?range=all&server=tracker&outcome=error", "/activity?range=all&q=absent")
}

func BenchmarkAccessWithTenThousandTools(bench *testing.B) {
	servers, url := object{}, serveHTTP(bench, mock.NewHTTP(mock.Options{Generated: 50 - len(mock.ToolNames)}))+"/mcp"
	for i := range 200 {
		servers[fmt.Sprint("s", i)] = object{"url": url}
	}
	c, b := signedIn(bench, merged(withServers(servers), object{"audiences": object{"team": object{"mode": "all"}}, "tools": object{"deny": []string{"*__crash", "absent__*"}}}))
	for name := range servers {
		c.await(name, "connected")
	}
	for _, audience := range []string{"personal", "team", "public"} {
		c.newToken(audience, object{"audience": audience})
	}
	benchmarkPages(bench, b, "/settings/access", "/settings/access/server?name=s1")
	bench.Run("preview", func(bench *testing.B) {
		for bench.Loop() {
			mustHold(bench, c.api("POST", "/access/preview", object{"tools": object{}}), "s199__crash")
		}
	})
}
