package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// Overview is the document and all its servers, as they are now.
type Overview struct {
	Path    string `json:"path"`
	Enabled bool   `json:"enabled"`
	// Broken says why the file is not in force. The last good revision is.
	Broken   *config.Problem  `json:"broken,omitempty"`
	Warnings []config.Problem `json:"warnings,omitempty"`
	Servers  []ServerInfo     `json:"servers"`
	// Overrides are the fields that the environment sets.
	Overrides []config.Override `json:"overrides,omitempty"`
	// WaitingFiles are the agent files that are new or changed, and not in force.
	WaitingFiles []string `json:"waitingFiles,omitempty"`
}

// ServerInfo is one row of the server table. It holds no secret.
type ServerInfo struct {
	Name      string           `json:"name"`
	Transport config.Transport `json:"transport"`
	Enabled   bool             `json:"enabled"`
	Status
	// Overrides are its fields that the environment sets.
	Overrides []config.Override `json:"overrides,omitempty"`
	// Target is the command line or the URL.
	Target string `json:"target"`
	Prefix string `json:"prefix"`
	// File is the agent file that the server comes from, and Agents are those that have it.
	File   string   `json:"file,omitempty"`
	Agents []string `json:"agents,omitempty"`
	// Node is the machine that runs the server, if that is not the console's.
	Node string `json:"node,omitempty"`
	// Tools counts those that the filter exposes, of ToolsFound. Neither counts utility tools.
	Tools      int `json:"tools"`
	ToolsFound int `json:"toolsFound"`
	// ChangedTools counts new and changed definitions that no admin has accepted.
	ChangedTools int `json:"changedTools,omitzero"`
	// Latency is the round trip of the last health check; zero unless connected.
	Latency  time.Duration `json:"-"`
	Warnings []string      `json:"warnings,omitempty"`
	// MistakeLine is the line of the document that holds it as invalid, or UnsetSecret the secret that it waits for.
	MistakeLine int    `json:"-"`
	UnsetSecret string `json:"-"`
	// Replicas has each replica's view, the answering one first, if there are several.
	Replicas []ReplicaView `json:"replicas,omitempty"`
}

// ServerDetail is all that the server page shows but the log.
type ServerDetail struct {
	ServerInfo
	// Entry is masked. Version goes back with an edit, to detect another made meanwhile.
	Entry   config.Entry
	Version string
	// Raw is the entry as the document has it, masked.
	Raw wire.Raw
	// History has the recent changes of state, newest first.
	History     []Status
	Connections int
	Catalog
}

// Catalog is what a server offers. Known is false until it has been listed.
type Catalog struct {
	Known         bool       `json:"-"`
	ServerName    string     `json:"serverName"`
	ServerVersion string     `json:"serverVersion"`
	Protocol      string     `json:"protocol"`
	Instructions  string     `json:"instructions,omitempty"`
	ToolList      []ToolInfo `json:"toolList"`
	Prompts       []ItemInfo `json:"prompts"`
	Resources     []ItemInfo `json:"resources"`
	Templates     []ItemInfo `json:"resourceTemplates"`
	// Notes say what was left out of the lists, and why.
	Notes []string `json:"notes,omitempty"`
}

// ItemInfo is a prompt, resource or template, or the common part of a tool.
type ItemInfo struct {
	// Name is the server's own name, URI or URI template; Exposed is what clients see.
	Name    string `json:"name"`
	Exposed string `json:"exposed"`
	// Definition has description, inputSchema, arguments, mimeType and the rest, as sent.
	Definition wire.Object `json:"-"`
}

// ToolInfo is one tool of a server.
type ToolInfo struct {
	ItemInfo
	Hints Hints `json:"hints"`
	// Included says whether toolFilter lets it through, and FilterReason why.
	Included     bool   `json:"included"`
	FilterReason string `json:"-"`
	// Withheld says why it is offered to nobody, whatever the filter says.
	Withheld string `json:"withheld,omitempty"`
	// Utility marks the tools by which the console offers resources and prompts.
	Utility bool   `json:"utility,omitzero"`
	Change  Change `json:"change,omitempty"`
	tool    *upstream.Tool
}

// clientPrefixRoom is what clients such as Claude Code put before a tool's name.
const clientPrefixRoom = len("mcp__console__")

// Warnings lists what common model APIs will reject. It reads the whole schema.
func (t ToolInfo) Warnings() []string {
	warnings := t.tool.Warnings()
	if len(t.Exposed)+clientPrefixRoom > policy.MaxName {
		warnings = append(warnings, fmt.Sprintf(
			"The name has %d characters. A client that adds its own prefix may pass the limit of %d; a shorter prefix for this server helps.", len(t.Exposed), policy.MaxName))
	}
	return warnings
}

// Overview returns the server table.
func (g *Gateway) Overview(actor auth.User) (Overview, error) {
	if err := requireAdmin(actor); err != nil {
		return Overview{}, err
	}
	ix := g.currentIndex()
	overview := Overview{Path: g.documentName(), Enabled: ix.doc.Enabled, Broken: ix.broken, Warnings: ix.doc.Warnings, Servers: []ServerInfo{}}
	overview.WaitingFiles, overview.Overrides = g.waitingFiles(ix.state), ix.doc.Overrides
	for _, o := range ix.offers {
		overview.Servers = append(overview.Servers, g.describe(o))
	}
	return overview, nil
}

func transportOf(entry *config.Entry, status Status) config.Transport {
	return cmp.Or(status.Transport, entry.Transport, config.StreamableHTTP)
}

func (g *Gateway) describe(o *offer) ServerInfo {
	info := o.summary()
	info.Status, info.Overrides = g.observed(o.server), g.state.Load().doc.OverridesOf(o.Name)
	info.Transport = transportOf(o.Entry, info.Status)
	if info.State == Connected {
		info.Latency = o.live.Latency()
	}
	if info.UnsetSecret = o.unsetSecret; len(o.config.Problems) > 0 && o.file == "" && o.hosted == nil {
		info.MistakeLine = o.config.Problems[0].Line
	}
	info.Replicas = g.replicaViews(o)
	return info
}

// summarise works out the part of a row that changes only with the index.
func (o *offer) summarise() ServerInfo {
	info := ServerInfo{Name: o.Name, Enabled: o.Entry.IsEnabled(), Target: o.Entry.Target(), Prefix: o.Prefix, ToolsFound: len(o.catalog.Tools)}
	info.File, info.Agents, info.Node = o.file, o.Agents, o.nodeName()
	for _, warning := range o.config.Warnings {
		info.Warnings = append(info.Warnings, warning.Message)
	}
	for _, it := range o.tools {
		if !it.utility && it.gate.Withheld == "" && policy.Filter(o.Entry.ToolFilter, it.key).Verdict == policy.Allow {
			info.Tools++
		}
		if it.change != Unchanged {
			info.ChangedTools++
		}
	}
	return info
}

func (g *Gateway) offerFor(actor auth.User, name string) (*index, *offer, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, nil, err
	}
	ix := g.currentIndex()
	s, err := ix.server(name)
	if err != nil {
		return nil, nil, ix.suggestServer(name, err)
	}
	return ix, ix.offerOf[s.Key()], nil
}

// FreeName numbers a name for a new server if it is taken.
func (g *Gateway) FreeName(actor auth.User, name string) string {
	free := name
	for n := 2; actor.IsAdmin() && g.state.Load().byKey[strings.ToLower(free)] != nil; n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// suggestServer adds to the refusal of a name what an admin probably meant by it.
func (ix *index) suggestServer(name string, refusal error) error {
	if it := ix.tools.byName[name]; it != nil {
		return fault.New(fault.NotFound, "%v That is the tool %s of the server %s.", refusal, it.key, it.offer.Name)
	}
	var names []string
	for _, s := range ix.servers {
		names = append(names, s.Name)
	}
	if near := config.Nearest(name, names); near != "" {
		return fault.New(fault.NotFound, "%v Did you mean %s?", refusal, near)
	}
	return refusal
}

// Server returns one server's page, by its name in any case.
func (g *Gateway) Server(actor auth.User, name string) (ServerDetail, error) {
	ix, o, err := g.offerFor(actor, name)
	if err != nil {
		return ServerDetail{}, err
	}
	written := ix.asWritten().byKey[o.Key()].Entry
	detail := ServerDetail{
		ServerInfo: g.describe(o), Entry: written.Masked(), Version: g.versionOf(written), Raw: o.config.Raw,
		History: o.live.History(), Connections: o.live.Connections(), Catalog: ix.describeCatalog(o),
	}
	slices.Reverse(detail.History)
	return detail, nil
}

func (ix *index) describeCatalog(o *offer) Catalog {
	items := func(t *table) []ItemInfo {
		infos := []ItemInfo{}
		for _, it := range t.items {
			if it.offer == o {
				infos = append(infos, ItemInfo{it.key, it.exposed, it.definition})
			}
		}
		return infos
	}
	c := Catalog{
		Known: o.known, ServerName: o.catalog.Name, ServerVersion: o.catalog.Version, Protocol: o.catalog.Protocol,
		Instructions: o.catalog.Instructions, Notes: o.catalog.Notes, ToolList: make([]ToolInfo, len(o.tools)),
		Prompts: items(&ix.prompts), Resources: items(&ix.resources), Templates: items(&ix.templates),
	}
	for i, it := range o.tools {
		filter := policy.Filter(o.Entry.ToolFilter, it.key)
		c.ToolList[i] = ToolInfo{
			ItemInfo: ItemInfo{it.key, it.exposed, it.definition}, Hints: it.tool.Hints, Included: filter.Verdict == policy.Allow,
			FilterReason: filter.Reason, Withheld: it.gate.Withheld, Utility: it.utility, Change: it.change, tool: it.tool,
		}
	}
	return c
}

// Log returns what is kept of a server's output, oldest first.
func (g *Gateway) Log(actor auth.User, name string) ([]LogLine, error) {
	_, o, err := g.offerFor(actor, name)
	if err != nil {
		return nil, err
	}
	return o.live.Log.Lines(), nil
}

// WatchLog wakes with each new line of a server's log.
func (g *Gateway) WatchLog(actor auth.User, name string) (changed <-chan struct{}, stop func(), err error) {
	_, o, err := g.offerFor(actor, name)
	if err != nil {
		return nil, nil, err
	}
	changed, stop = o.live.Log.Changed.Watch()
	return changed, stop, nil
}
