package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

const (
	// listBudget is about how many bytes a listing may take of a model's context.
	listBudget = 12_000
	maxMatches = 10
	maxSummary = 200
	maxDown    = 10
)

// listing is the result of mcp__list_tools.
type listing struct {
	Tools   []listedTool    `json:"tools,omitzero"`
	Servers []*listedServer `json:"servers,omitzero"`
	Down    []string        `json:"down,omitempty"`
	Next    string          `json:"next"`
}

type listedTool struct {
	Name    string `json:"name"`
	Server  string `json:"server"`
	Summary string `json:"summary"`
}

type listedServer struct {
	Server  string   `json:"server"`
	Summary string   `json:"summary,omitempty"`
	Count   int      `json:"count"`
	Tools   []string `json:"tools,omitempty"`
}

func (c *relayed) list(v *view, arguments wire.Object) wire.Reply {
	for _, given := range arguments {
		if given.Name != "capability" && given.Name != "serverName" || !wire.IsNull(given.Value) && given.Value.Kind() != '"' {
			return c.stop(store.Errored, listTools+" takes capability and serverName. Both are text, and optional.")
		}
	}
	var only *offer
	if name := arguments.Text("serverName"); name != "" {
		sources := v.sources()
		i := slices.IndexFunc(sources, func(o *offer) bool { return strings.EqualFold(o.Name, name) && v.reaches(o) })
		if i < 0 {
			return c.stop(store.Errored, fmt.Sprintf("This session has no server named %q. %s", plain.Line(name, maxQuotedName), v.briefing()))
		}
		only = sources[i]
	}
	l := listing{Down: c.down(v, only), Next: "Get schemas with " + describeTools + ", then call " + useTool + "."}
	if query := strings.TrimSpace(arguments.Text("capability")); query != "" {
		if l.addTools(v.search(query, only, maxMatches)); len(l.Tools) == 0 {
			l.Next = "Nothing matched. Try other words, or leave out capability to see the servers."
		}
	} else {
		l.browse(v, only)
	}
	return c.answer(l, false)
}

func (c *relayed) answer(result any, isError bool) wire.Reply {
	if c.row.Outcome = store.OK; isError {
		c.row.Outcome = store.Errored
	}
	encoded := wire.Encode(result)
	return wire.Result(wire.ToolText(string(encoded), isError).Fields.With("structuredContent", encoded))
}

func (l *listing) addTools(entries []*entry) {
	l.Tools = []listedTool{}
	room := listBudget
	for i, e := range entries {
		tool := listedTool{e.name, e.offer.Name, summary(e.description(), maxSummary)}
		if room -= len(tool.Name+tool.Server+tool.Summary) + 40; room < 0 {
			l.Next = fmt.Sprintf("%d more are left out: give a capability to search them. %s", len(entries)-i, l.Next)
			return
		}
		l.Tools = append(l.Tools, tool)
	}
}

func summary(text string, limit int) string { return plain.Line(plain.Cut(text, 4*limit), limit) }

// browse lists one server's tools with their summaries, or every server with the names of its tools.
func (l *listing) browse(v *view, only *offer) {
	shown := map[*offer][]*entry{}
	for _, e := range v.library().usable {
		if v.shows(e) {
			shown[e.offer] = append(shown[e.offer], e)
		}
	}
	offers := slices.DeleteFunc(slices.Clone(v.sources()), func(o *offer) bool { return len(shown[o]) == 0 || only != nil && o != only })
	// The small servers go first, so that the large ones share what those leave.
	slices.SortStableFunc(offers, func(a, b *offer) int { return len(shown[a]) - len(shown[b]) })
	l.Servers = []*listedServer{}
	room, cut := listBudget, false
	for i, o := range offers {
		share := room / (len(offers) - i)
		server := &listedServer{Server: o.Name, Count: len(shown[o])}
		used := len(o.Name) + 50
		if limit := min(share-used, 2*maxSummary); limit >= 20 {
			server.Summary = summary(o.purpose(), limit)
			used += len(server.Summary)
		}
		for _, e := range shown[o] {
			if only != nil || used+len(e.name) > share {
				cut = only == nil
				break
			}
			server.Tools, used = append(server.Tools, e.name), used+len(e.name)+3
		}
		if room -= used; room < -listBudget/2 {
			l.Next = fmt.Sprintf("%d more servers are left out. %s", len(offers)-i, l.Next)
			break
		}
		l.Servers = append(l.Servers, server)
	}
	slices.SortFunc(l.Servers, func(a, b *listedServer) int { return strings.Compare(a.Server, b.Server) })
	if only != nil {
		l.addTools(shown[only])
	} else if cut {
		l.Next = "Not every tool is named here: give a capability or a serverName. " + l.Next
	}
}

// down names the session's servers that cannot answer, whose tools may be missing from a result.
func (c *relayed) down(v *view, only *offer) (down []string) {
	for _, o := range v.offers {
		state, reason := o.condition(c.session.settings.Load().owner)
		if reason == "" && !o.known {
			reason = "It has not listed its tools yet"
		}
		if reason != "" && cmp.Or(only, o) == o && v.reaches(o) {
			down = append(down, fmt.Sprintf("Server %s is down (%s): %s.", o.Name, state, strings.TrimSuffix(plain.Line(reason, maxSummary), ".")))
		}
	}
	if len(down) > maxDown {
		down = append(down[:maxDown], fmt.Sprintf("So are %d more.", len(down)-maxDown))
	}
	return down
}

// directions say where to look for a name that is not known.
func (c *relayed) directions(name string) string {
	v := c.gateway.viewOf(c.session)
	var near []string
	for _, e := range v.search(name, nil, 3) {
		near = append(near, e.name)
	}
	advice := []string{"Search with " + listTools + "."}
	if len(near) > 0 {
		advice = append(advice, "The nearest are: "+strings.Join(near, ", ")+".")
	}
	return strings.Join(append(advice, c.down(v, nil)...), " ")
}
