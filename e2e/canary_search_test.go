package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// search looks for secrets in all that a console gives out.
type search struct {
	*console
	t *testing.T
	// others are the secrets that the console or the database chose.
	others       []string
	scraper      string
	texts, bytes int
	reported     map[string]bool
}

var (
	// Letters and digits are the same in URLs, JSON and HTML, so this finds a canary in each.
	anyCanary = regexp.MustCompile(`canary[A-Z0-9]\w*`)
	base64Run = regexp.MustCompile(`[\w+/-]{16,}`)
	// pageLink finds the addresses in links, forms and Datastar's expressions.
	pageLink = regexp.MustCompile(`(?:href="|src="|@get\(&#39;|data-url=")(/(?:[^"&\s]|&amp;)*)`)
)

func (s *search) in(where, text string) {
	s.t.Helper()
	s.texts, s.bytes = s.texts+1, s.bytes+len(text)
	forms := []string{text}
	for _, run := range base64Run.FindAllString(text, -1) {
		for skipped := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(run[skipped:]))
			forms = append(forms, string(decoded))
		}
	}
	text = strings.Join(forms, "\n")
	found := anyCanary.FindAllString(text, -1)
	for _, secret := range s.others {
		if strings.Contains(text, secret) {
			found = append(found, secret)
		}
	}
	for _, secret := range found {
		if at := strings.Index(text, secret); !s.reported[secret] {
			s.t.Errorf("%s has %s: %q", where, secret, text[max(0, at-80):min(len(text), at+80)])
			s.reported[secret] = true
		}
	}
}

// fetch returns a page or an action's answer with its headers. Of a stream it returns the first events.
func (s *search) fetch(v visitor, path string, asDatastar bool, form url.Values) string {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	response, err := v.open(ctx, path, asDatastar, form)
	must(s.t, err)
	defer response.Body.Close()
	text, piece := fmt.Sprintln(response.Status, response.Header), make([]byte, 1<<20)
	var quiet *time.Timer
	for err == nil {
		var n int
		n, err = response.Body.Read(piece)
		if text += string(piece[:n]); asDatastar && form == nil && quiet == nil {
			quiet = time.AfterFunc(50*time.Millisecond, cancel) // a stream has no end, and sends its parts together
		}
	}
	return text
}

// pages follows every link, but takes only a few addresses of each form for each server.
func (s *search) pages(v visitor) {
	queue, seen, forms := []string{"/", "/settings/mcp/export", "/settings/model"}, map[string]bool{}, map[string]int{}
	for ; len(queue) > 0; queue = queue[1:] {
		text := s.fetch(v, queue[0], false, nil) + s.fetch(v, queue[0], true, nil)
		s.in("the page "+queue[0], text)
		for _, link := range pageLink.FindAllStringSubmatch(text, -1) {
			address, err := url.Parse(html.UnescapeString(link[1]))
			must(s.t, err)
			form, most := address.Path+address.Query().Get("name"), 3
			if strings.HasSuffix(address.Path, "/revision") {
				most = 100
			} else if address.Query().Has("name") {
				most = 1
			}
			if !seen[address.RequestURI()] && forms[form] < most && !strings.HasPrefix(address.Path, "/static/") {
				queue, seen[address.RequestURI()] = append(queue, address.RequestURI()), true
				forms[form]++
			}
		}
	}
	for _, form := range []string{"/settings/config", "/settings/config/revision", "/settings/mcp/server/logstyped", "/settings/mcp/server/editform", "/settings/doctor", "/settings/secrets", "/activity/admin"} {
		if forms[form] == 0 {
			s.t.Errorf("no link led to %s", form)
		}
	}
	calls := fromJSON[struct{ Calls []struct{ ID int64 } }](s.t, s.api("GET", "/calls", nil)).Calls
	for _, call := range calls {
		s.in("a call's payload", s.fetch(v, fmt.Sprint("/activity/payload?id=", call.ID), true, url.Values{}))
	}
	s.in("the doctor's probes", s.fetch(v, "/settings/doctor/probe", true, url.Values{}))
	s.t.Logf("followed %d links", len(seen))
}

// routes gets every route that the API describes, for everything that it can name.
func (s *search) routes() {
	names := func(route, list, key string) (all []string) {
		for _, item := range fromJSON[map[string]any](s.t, s.api("GET", route, nil))[list].([]any) {
			all = append(all, url.PathEscape(fmt.Sprint(item.(object)[key])))
		}
		return all
	}
	values := map[string][]string{
		"{name}": names("/servers", "servers", "name"), "{id}": names("/revisions", "revisions", "id"),
		"{session}": names("/sessions", "sessions", "id"), "{chat}": names("/chats", "chats", "id"), "": {""},
	}
	for path, methods := range fromJSON[struct{ Paths map[string]object }](s.t, s.api("GET", "/openapi.json", nil)).Paths {
		placeholder := regexp.MustCompile(`\{\w+\}`).FindString(path)
		if methods["get"] == nil {
			continue
		} else if values[placeholder] == nil {
			s.t.Errorf("there is nothing to put for %s in %s", placeholder, path)
		}
		for _, value := range values[placeholder] {
			route := strings.Replace(strings.TrimPrefix(path, "/api/v1"), placeholder, value, 1)
			_, text := s.apiAs(s.adminToken(), "GET", route, nil)
			s.in("GET "+route, text)
		}
	}
	_, metrics := s.scrape(s.scraper)
	mustHold(s.t, metrics, "mcp_console_calls_total")
	s.in("/metrics", metrics)
}

// commands runs each of a list with commas, also with --json.
func (s *search) commands(list string) {
	for line := range strings.SplitSeq(list, ",") {
		for _, flags := range [][]string{nil, {"--json"}} {
			stdout, stderr, _ := s.try(append(strings.Fields(line), flags...)...)
			if s.in("console "+line, stdout+stderr); flags == nil && stdout == "" {
				s.t.Errorf("console %s printed only: %s", line, stderr)
			}
		}
	}
}

// folder searches every file in the home folder. Only console.json may hold a secret, one that was typed there,
// and the two files that are made for the console's own.
func (s *search) folder() {
	must(s.t, filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if entry.Name() == "console.json" {
			text = bytes.ReplaceAll(text, []byte("canaryTyped"), nil)
		}
		if entry.Name() != "cli-token" && entry.Name() != "secret.key" {
			s.in("the file "+entry.Name(), string(text))
		}
		return err
	}))
}

// tables searches every row in PostgreSQL, which writes bytes in hex.
func (s *search) tables(address string) {
	conn, err := pgx.Connect(s.t.Context(), address)
	must(s.t, err)
	defer conn.Close(s.t.Context())
	read := func(query string) []string {
		rows, _ := conn.Query(s.t.Context(), query) // the rows carry its error
		texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
		must(s.t, err)
		return texts
	}
	tables := read(`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`)
	mustHold(s.t, toJSON(tables), `"calls"`, `"revisions"`)
	for _, table := range tables {
		text := strings.Join(read(`SELECT whole::text FROM `+table+` AS whole`), "\n")
		s.in("the table "+table, text)
		mustNotHold(s.t, text, hex.EncodeToString([]byte("canary")))
	}
}
