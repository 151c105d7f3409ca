//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func TestLimitsOfTheLogsTab(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		lines, size int
		want        string
	}{"a": {500, 10, ""}, "b": {501, 10, "The latest 500 of 501"}, "c": {64, 1 << 10, ""}, "d": {66, 1 << 10, " of 66 lines"}}
	servers := object{}
	for name, test := range cases {
		servers[name] = stdioMock(t, mock.Options{Stderr: padded("%s", test.size) + "\n", StderrRepeat: test.lines - 1}) // the last says "connected"
	}
	c, _ := atLimit(t, servers)
	v := c.visit()
	for name, test := range cases {
		eventually(t, func() error {
			return lacks(c.api("GET", "/servers/"+name+"/log", nil), fmt.Sprint(`"seq":`, test.lines, ","))
		})
		page := v.read(t, "/settings/mcp/server/logs?name="+name, nil)
		mustHold(t, page, test.want)
		mustCount(t, page, "The latest ", min(len(test.want), 1))
	}
}

func TestLimitsOfActivity(t *testing.T) {
	t.Parallel()
	servers, entry := object{}, transports["streamable-http"](t, mock.Options{})
	for _, name := range numbered("s%d", 6) {
		servers[name] = entry
	}
	c, cl := atLimit(t, servers)
	v := c.visit()
	for i := range 50 {
		c.await(fmt.Sprint("s", i%6), "connected")
		cl.call(fmt.Sprint("s", i%6, "__echo"), nil)
	}
	page := v.read(t, "/activity", nil)
	mustCount(t, page, `id="trend-`, 6)
	mustCount(t, page, `<tr id="call-`, 50)
	mustNotHold(t, page, "busiest", "before=")
	cl.call("m__echo", nil)
	page = v.read(t, "/activity", nil)
	mustCount(t, page, `<tr id="call-`, 50)
	mustHold(t, page, "the 6 busiest of 7", "before=")
	mustNotHold(t, page, `href="/activity?server=m"`)

	c.stop()
	c.backfill(10_000, time.Hour)
	c.start()
	for query, want := range map[string]int{"": 50, "?limit=9999": 9999, "?limit=10000": 10_000, "?limit=10001": 10_000} {
		mustCount(t, c.api("GET", "/calls"+query, nil), `"outcome"`, want)
	}
}

func TestLimitsOfTheSettingsPages(t *testing.T) {
	t.Parallel()
	c, _ := atLimit(t, nil)
	v, plain := c.visit(), fromJSON[object](t, c.document())
	// with reads a page under a document that has m, more servers that are switched off, and more sections.
	with := func(path string, count int, entry object, sections ...object) string {
		servers := merged(object{}, plain["mcp"].(object)["servers"].(object))
		for _, name := range numbered("s%d", count) {
			servers[name] = merged(object{"url": "http://127.0.0.1/mcp", "enabled": false}, entry)
		}
		c.writeDocument(merged(withServers(servers), sections...))
		c.api("POST", "/document/reload", nil)
		return v.read(t, path, nil)
	}
	for over := range 2 {
		page := with("/settings/mcp", 49+over, nil)
		mustCount(t, page, `<tr id="server-`, 50)
		mustCount(t, page, "page=2", over)

		page = with("/settings/doctor", 200+over, object{"sslVerify": false})
		mustCount(t, page, `id="finding-`, 200)
		mustHold(t, page, fmt.Sprint(200+over, " warnings"))
		mustCount(t, page, "These are the first 200", over)

		page = with("/settings/access", 0, nil, object{"tools": object{"deny": numbered("nothing%d__x", 20+over)}})
		mustCount(t, page, "lists them all", over)
		page = with("/settings/access", 0, nil, object{"tools": object{"deny": numbered("m__generated_%d", 24+over)}})
		mustCount(t, page, "and 1 more", over)
	}
}

func TestLimitOfTheRevisionsListed(t *testing.T) {
	t.Parallel()
	c, _ := atLimit(t, nil)
	v := c.visit()
	// Copies of the first revision go before it, each noted with its place in the list.
	fillTo := func(total int) {
		c.inDatabase(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1 - 1)
			INSERT OR IGNORE INTO revisions (id, author, note, created_at, document) SELECT -i, 'copy', 'number ' || (i + (SELECT max(id) FROM revisions)) || '.', created_at, document FROM n, revisions WHERE id = 1`, total)
	}
	for _, list := range []struct {
		most int
		read func() string
	}{{200, func() string { return c.api("GET", "/revisions", nil) }}, {5000, func() string { return v.read(t, "/settings/config/history?page=101", nil) }}} {
		fillTo(list.most + 1)
		if text := list.read(); !strings.Contains(text, fmt.Sprintf("number %d.", list.most)) || strings.Contains(text, fmt.Sprintf("number %d.", list.most+1)) {
			t.Errorf("the list does not end at %d: %.2000s", list.most, text[len(text)-2000:])
		}
	}
}

func TestLimitsOfTheEditor(t *testing.T) {
	t.Parallel()
	c, b := signedIn(t, "{}")
	for _, most := range []string{"{}" + strings.Repeat("\n", 5000), padded("{} // %s\n", 300_000)} {
		for over, more := range []string{"", "\n"} {
			c.writeDocument(most + more)
			c.api("POST", "/document/reload", nil)
			b.open("/settings/config")
			b.waitFor("ui-editor .gutter div")
			if parts := evaluate[int](b, `() => document.querySelectorAll('#config-parts option').length`); parts != 1+over {
				t.Errorf("%d bytes are shown in %d parts", len(most+more), parts)
			}
		}
	}
}
