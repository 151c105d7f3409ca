package views

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"mcpconsole/internal/gateway"
)

// ToolPanel is a session's Tool access: a switch for each server and tool. It
// can stand on any page, and keeps its state in that page's q, server and page.
type ToolPanel struct {
	SessionID string
	Servers   []gateway.SessionServer
	// Admin is set for a reader who can add and mend servers.
	Admin bool
	// SignIn names the servers that wait for the reader to sign in.
	SignIn []string
	// Path and Query are those of the page that holds the panel.
	Path  string
	Query url.Values
}

// panelRow is a server's own row if it has no tool.
type panelRow struct {
	server *gateway.SessionServer
	tool   *gateway.SessionTool
}

// Parts returns the panel, and the part of it that belongs in Page.Live.
func (p ToolPanel) Parts() (panel, live templ.Component) {
	rows, folded := p.rows()
	rows, paging := Paginate(rows, url.Values{"page": p.Query["page"]}, nil)
	if len(rows) > 0 && rows[0].tool != nil {
		rows = append([]panelRow{{server: rows[0].server}}, rows...)
	}
	live = panelTable(p, rows, paging, folded)
	return panelFrame(p, live), live
}

// rows lists the matches of a search. Without one, tools that would not fit
// on a page are folded away under their servers.
func (p ToolPanel) rows() (rows []panelRow, folded bool) {
	only, query := p.Query.Get("server"), strings.TrimSpace(p.Query.Get("q"))
	_, tools, _ := p.counts()
	folded = only == "" && query == "" && len(p.Servers)+tools > PageSize
	for i := range p.Servers {
		server := &p.Servers[i]
		if only != "" && !strings.EqualFold(only, server.Name) {
			continue
		}
		matches := Matching(server.Tools, query, func(t gateway.SessionTool) string {
			return server.Name + "/" + t.Name + " " + t.Exposed + " " + t.Description()
		})
		if len(matches) > 0 || holdsAll(strings.ToLower(server.Name), strings.Fields(strings.ToLower(query))) {
			rows = append(rows, panelRow{server: server})
		}
		for j := 0; j < len(matches) && !folded; j++ {
			rows = append(rows, panelRow{server, &matches[j]})
		}
	}
	return rows, folded
}

func (p ToolPanel) counts() (usable, tools, locked int) {
	for _, server := range p.Servers {
		usable, tools = usable+server.Usable, tools+len(server.Tools)
		for _, tool := range server.Tools {
			if tool.Locked {
				locked++
			}
		}
	}
	return usable, tools, locked
}

func (p ToolPanel) totals() string {
	usable, tools, locked := p.counts()
	text := fmt.Sprintf("%s of %s available", figure(usable), counted(tools, "tool"))
	if off := tools - usable - locked; off > 0 {
		text += ", " + figure(off) + " switched off"
	}
	if locked > 0 {
		text += ", " + figure(locked) + " locked by policy"
	}
	return text + "."
}

func (p ToolPanel) switchURL(server, tool string) string {
	return SessionURL(p.SessionID, "/switch", "server", server, "tool", tool)
}
