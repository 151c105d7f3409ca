package web

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"mcpconsole/handlers"
	"mcpconsole/internal/config"
	"mcpconsole/static"
	"mcpconsole/views"
)

func TestFirstLoadIsSmallWithManyServers(t *testing.T) {
	var servers strings.Builder
	for i := range 200 {
		fmt.Fprintf(&servers, `"server-%d": {command: "npx", args: ["-y", "@example/server-%[1]d"], enabled: false},`, i)
	}
	s := newSite(t, "{mcp: {servers: {"+servers.String()+"}}}", Options{})
	cookie, size := s.cookie(config.RoleAdmin), 0
	for _, path := range []string{"/settings/mcp", static.Styles, static.Script, static.Datastar, static.Icons, static.Logo} {
		w := s.do("GET", path, nil, "Cookie", cookie, "Accept-Encoding", "gzip")
		if w.Code != http.StatusOK {
			t.Fatalf("%s gave %d", path, w.Code)
		}
		size += w.Body.Len()
	}
	if t.Logf("first load: %d bytes", size); size > 150_000 {
		t.Error("that is over 150 KB")
	}
	last := s.do("GET", "/settings/mcp?page=99", nil, "Cookie", cookie).Body.String()
	if !strings.Contains(last, ">server-199<") || strings.Contains(last, ">server-0<") {
		t.Error("a page past the end does not show the last one")
	}
}

func TestEditKeepsChangesMadeElsewhere(t *testing.T) {
	s := newSite(t, `{mcp: {servers: {files: {command: "files", scope: "s_1"}}}}`, Options{})
	cookie := s.cookie(config.RoleAdmin)
	page := s.do("GET", views.ServerURL("edit", "files"), nil, "Cookie", cookie).Body.String()
	shown := html.UnescapeString(regexp.MustCompile(`name="shown" value="([^"]*)"`).FindStringSubmatch(page)[1])
	save := func(field, value string) {
		s.do("POST", "/settings/mcp/draft/save?name=files", url.Values{"shown": {shown}, "command": {"files"}, field: {value}}, "Cookie", cookie)
	}
	s.do("POST", views.ServerURL("tool/enable", "files", "item", "delete", "on", "false"), nil, "Cookie", cookie)

	save("cwd", "/srv")
	for _, want := range []string{"/srv", "delete", `scope: "s_1"`} {
		if !strings.Contains(s.document(), want) {
			t.Errorf("the document lacks %s: %s", want, s.document())
		}
	}
	before := s.document()
	if save("toolFilter.exclude", "write"); s.document() != before {
		t.Errorf("a stale edit of the same setting was saved: %s", s.document())
	}
}

func TestOversizedFormIsRefused(t *testing.T) {
	w := newSite(t, config.Empty, Options{}).do("POST", "/login", url.Values{"name": {strings.Repeat("a", handlers.MaxBody)}})
	if w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), "limit of 4 MB") {
		t.Errorf("got %d", w.Code)
	}
}
