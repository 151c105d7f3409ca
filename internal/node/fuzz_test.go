package node

import (
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/upstream"
)

// FuzzFrames gives the console a node's roster, lists and report. Whatever it takes holds no way to connect, and is fit to show.
func FuzzFrames(f *testing.F) {
	f.Add(`{"version":"1","servers":[{"name":"a","instance":1,"entry":{"command":"sh","env":{"A":"b"},"approval":"auto","toolFilter":{"include":["t*"]}}}]}`,
		`{"server":"a","byKey":{"":{"lists":{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}},"u":{}}}`,
		`{"server":"a","status":{"state":"connected","reason":"\u001b[31m","action":"sign-in"},"latencyUs":-1,"lines":[{"source":"stderr","text":"a\rb"}]}`)
	limits := config.DefaultLimits()
	limits.Servers, limits.ToolsPerServer = 2, 3
	manager := upstream.NewManager(upstream.Options{
		Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{},
		CatalogChanged: func(*upstream.Server, *config.Resolved, string) {}, OffersChanged: func() {},
		Listed: func(*upstream.Server, []*upstream.Tool, func(upstream.Party) bool) {},
	})
	manager.Apply(upstream.Settings{Limits: limits}, nil)
	f.Fuzz(func(t *testing.T, roster, lists, report string) {
		l := &Link{console: Console{Manager: manager, Limits: func() config.Limits { return limits }, Changed: func() error { return nil }}}
		if l.declare([]byte(roster)) != nil {
			return
		}
		_, _ = l.offer([]byte(lists)), l.observe([]byte(report))
		for i, s := range l.Roster().Servers {
			e, status := s.Entry, s.Live.Status()
			shown := status.Reason + status.Remedy + l.Roster().Version + l.Roster().Problem
			for _, line := range s.Live.Log.Lines() {
				shown += line.Text
			}
			if i >= limits.Servers || !reflect.DeepEqual(e, shared(e)) || e.Command+e.URL != "" || e.Approval == config.ModeAllow {
				t.Fatalf("it took the entry %+v", e)
			} else if strings.ContainsAny(shown, "\x1b\r\x00") || status.Action == upstream.ActionSignIn {
				t.Fatalf("it shows %q, and offers %q", shown, status.Action)
			}
		}
	})
}
