package handlers

import (
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// The Logs tab shows the latest lines that fit both limits.
const (
	maxLogLines = 500
	maxLogBytes = 64 << 10
)

func (h *Handlers) server(x *Exchange) (gateway.ServerDetail, error) {
	return h.Gateway.Server(x.user, x.query("name"))
}

// showServer shows a page about the server that the URL names.
func (h *Handlers) showServer(x *Exchange, draw func(gateway.ServerDetail) (views.Page, error), watches ...watch) error {
	err := h.show(x, func() (views.Page, error) {
		server, err := h.server(x)
		if err != nil {
			return views.Page{}, err
		}
		return draw(server)
	}, watches...)
	return h.explainAbsence(x, err)
}

// ServerOverview draws a server's first page.
func (h *Handlers) ServerOverview(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		return views.ServerOverview(s, indent(s.Raw)), nil
	})
}

// ServerLogs draws a server's log.
func (h *Handlers) ServerLogs(x *Exchange) error {
	// If there is no such server, showServer says so.
	logged, stop, err := h.Gateway.WatchLog(x.user, x.query("name"))
	if err == nil {
		defer stop()
	}
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		lines, err := h.Gateway.Log(x.user, s.Name)
		lines = views.Matching(lines, x.query("q"), func(line gateway.LogLine) string { return line.Source + " " + line.Text })
		return views.ServerLogs(s, latest(lines), len(lines), x.query("q")), err
	}, func() (<-chan struct{}, func()) { return logged, func() {} })
}

func latest(lines []gateway.LogLine) []gateway.LogLine {
	first := len(lines)
	for size := 0; first > 0 && len(lines)-first < maxLogLines && size < maxLogBytes; first-- {
		size += len(lines[first-1].Text)
	}
	return lines[first:]
}
