package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/node"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/skill"
	"mcpconsole/internal/upstream"
)

// state is the document in force, with its servers. It is immutable.
type state struct {
	doc *config.Document
	// broken says why the file on disk is not the document in force.
	broken  *config.Problem
	skills  *skill.Set
	rules   *policy.Rules
	servers []*server
	byKey   map[string]*server
	// files holds the accepted agent files by path, also those that no agent uses now.
	files acceptedFiles
	// owner is the first admin, whose personal connections are those that report status.
	owner string
	// whyNotOnNode explains the lack of a node's server. It reads the database.
	whyNotOnNode func(name string) error
}

// server joins an entry to its connections.
type server struct {
	policy.Server
	config *config.Server
	live   *upstream.Server
	// spec is nil if the entry does not resolve. It holds secrets.
	spec *config.Resolved
	// unsetSecret is the secret for lack of which it does not resolve.
	unsetSecret string
	// file is the agent file that the entry is in, if it is not in the document.
	file string
	// variable is set, for an edit, if only the environment defines the server.
	variable string
	// hosted is set if a node runs the server, and has its entry.
	hosted *node.Server
	// absent is set if the server is only remembered, as its node is offline. It then has no connections.
	absent bool
}

func (st *state) server(name string) (*server, error) {
	if s := st.byKey[strings.ToLower(name)]; s != nil {
		return s, nil
	} else if node, _ := config.NodeOf(name); node != "" {
		return nil, st.whyNotOnNode(name)
	}
	return nil, fault.New(fault.NotFound, "There is no MCP server named %q.", name)
}

// ownServer is server for a change to the document, which cannot reach into an agent file or a node.
func (st *state) ownServer(name string) (*server, error) {
	s, err := st.server(name)
	if err == nil && s.hosted != nil {
		return nil, s.errOnNode()
	}
	if err == nil && s.variable != "" {
		return nil, fault.New(fault.Conflict, "%s is defined by the environment (%s), not by the document.", s.Name, s.variable)
	}
	if err == nil && s.file != "" {
		return nil, fault.New(fault.Conflict, "%s comes from %s. Change that file, and accept the change under Settings → Access.", s.Name, s.file)
	}
	return s, err
}

// layOut makes the state for a document, the agent files that it leads to and
// the nodes. The nodes' servers come last, and only they have their connections.
func (g *Gateway) layOut(doc *config.Document, files acceptedFiles) *state {
	st := &state{doc: doc, rules: policy.NewRules(doc.Enabled, doc.Policy), byKey: map[string]*server{}, files: files, whyNotOnNode: g.whyNotOnNode}
	var named []*policy.Server
	add := func(entries []*config.Server, file string, agents []string) {
		for _, entry := range entries {
			s := &server{Server: policy.Server{Name: entry.Name, Entry: &entry.Entry, Agents: agents}, config: entry, file: file}
			if st.byKey[s.Key()] == nil { // names that differ only by case are held, and shown once
				st.byKey[s.Key()], st.servers, named = s, append(st.servers, s), append(named, &s.Server)
			}
		}
	}
	add(doc.Servers, "", nil)
	users := g.agentsByFile(doc, files.has)
	for _, path := range slices.Sorted(maps.Keys(users)) {
		add(files[path].Servers, path, users[path])
	}
	for _, s := range g.nodes.servers(doc) {
		if st.byKey[s.Key()] == nil { // an entry of the document that has such a name is held, and says why
			st.byKey[s.Key()], st.servers, named = s, append(st.servers, s), append(named, &s.Server)
		}
	}
	policy.AssignPrefixes(named)
	return st
}

// apply puts a document in force. The caller holds g.writing.
func (g *Gateway) apply(ctx context.Context, doc *config.Document, broken *config.Problem) error {
	files, err := g.loadAgentFiles(ctx)
	if err != nil {
		return err
	}
	st := g.layOut(doc, files)
	st.broken, st.skills = broken, g.readSkills(doc)
	owner, err := g.options.Auth.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	st.owner = owner.ID
	caches, err := g.track(ctx, st)
	if err != nil {
		return err
	}
	var desired []upstream.Desired
	for _, s := range st.servers {
		if s.hosted == nil {
			want := g.desire(st, s)
			s.useLogin(want.Spec)
			want.Cache = caches[s.Key()]
			desired = append(desired, want)
		} else {
			s.live.SwitchOff(doc.Lists(config.DisabledOnNodes, s.Name))
		}
	}
	for i, live := range g.manager.Apply(upstream.Settings{Limits: doc.Limits, IdleTimeout: doc.IdleTimeout, Owner: owner.ID}, desired) {
		st.servers[i].live = live
	}
	g.state.Store(st)
	g.invalidate()
	return nil
}

// reapply resolves the document in force again, after a secret or the first admin has changed.
func (g *Gateway) reapply(ctx context.Context) error {
	st := g.state.Load()
	return g.apply(ctx, st.doc, st.broken)
}

func (g *Gateway) sources(secrets map[string]string) config.Sources {
	return config.OwnSources(g.options.Home, secrets)
}

func (g *Gateway) resolve(doc *config.Document, name string, entry config.Entry, secrets map[string]string) (*config.Resolved, error) {
	spec, err := doc.Resolve(name, entry, g.sources(secrets))
	if err == nil {
		g.logins.Adopt(spec)
	}
	return spec, err
}

// desire says whether a server should be connected, and if not, why.
func (g *Gateway) desire(st *state, s *server) upstream.Desired {
	want := upstream.Desired{Name: s.Name}
	hold := func(state State, action Action, reason, remedy string) {
		want.Hold = Status{State: state, Action: action, Reason: reason, Remedy: remedy}
	}
	if problems := s.config.Problems; len(problems) > 0 {
		hold(Invalid, ActionEdit, problems[0].Error(), "Correct the entry in "+cmp.Or(s.file, g.documentName())+".")
		for _, more := range problems[1:] {
			want.Hold.Detail += more.Error() + "\n"
		}
		return want
	}
	var err error
	want.Spec, err = g.resolve(st.doc, s.Name, *s.Entry, g.secrets)
	switch shutOut := st.rules.ShutOut(&s.Server); {
	case !s.Entry.IsEnabled():
		hold(Disabled, ActionEnable, "Switched off", "")
	case !st.doc.Enabled:
		hold(Disabled, "", "MCP is switched off for the whole console (mcp.enabled)", "")
	case err != nil:
		unset, _ := errors.AsType[config.UnsetSecretError](err)
		s.unsetSecret = unset.Name
		hold(Invalid, ActionEdit, err.Error(), "Supply the value and reconnect, or change the entry.")
	case shutOut != "":
		hold(Disabled, "", fmt.Sprintf("Not started, as policy denies it to everyone: %s", shutOut), "")
	}
	return want
}

// maxTrackedName is past any valid name, in bytes. PostgreSQL could neither index nor announce a much
// longer one, and no replica could then put the document in force, not even to have it corrected.
const maxTrackedName = 1024

// track notes which servers joined or left the document, and returns the
// cached catalogs if any joined.
func (g *Gateway) track(ctx context.Context, st *state) (caches map[string]string, err error) {
	var joined, left []string
	present := map[string]bool{}
	for key := range st.byKey {
		if len(key) > maxTrackedName {
			continue
		}
		if present[key] = true; !g.tracked[key] {
			joined = append(joined, key)
		}
	}
	if len(joined) == 0 && len(present) == len(g.tracked) && g.tracked != nil {
		return nil, nil
	}
	known, err := g.store.Servers(ctx)
	if err != nil {
		return nil, err
	}
	caches = map[string]string{}
	for _, row := range known {
		// A node's server that was never here may be at another replica.
		switch owner, _ := config.NodeOf(row.Name); {
		case !present[row.Name] && row.Missing.IsZero() && (owner == "" || g.tracked[row.Name]):
			left = append(left, row.Name)
		case present[row.Name] && !g.tracked[row.Name]:
			caches[row.Name] = row.Catalog
			g.definitions.load(row.Name, row.Accepted)
		}
	}
	if err := g.store.TrackServers(ctx, joined, left); err != nil {
		return nil, err
	}
	g.tracked = present
	return caches, nil
}
