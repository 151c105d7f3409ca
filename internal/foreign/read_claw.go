package foreign

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

const maxPrefix = 30

// readClaw reads the formats that have an mcp.servers section: OpenClaw's, GoClaw's and the console's.
func readClaw(r *reading) {
	mcp := r.root.Get("mcp")
	for _, section := range []*json5.Node{r.root.Get("env"), r.root.Get("env", "vars")} {
		for _, variable := range children(section) {
			r.variables[variable.Key] = variable.Text
		}
	}
	// OpenClaw numbers prefixes in the file's order, servers that are skipped here included.
	prefixes, taken := map[string]string{}, map[string]bool{}
	for _, n := range children(mcp.Get("servers")) {
		prefixes[n.Key] = nextPrefix(n.Key, taken)
	}
	for _, s := range r.servers(mcp.Get("servers"), "", r.clawEntry) {
		s.stems = []string{prefixes[s.written] + policy.Separator}
		if s.prefix = prefixes[s.written]; !taken[strings.ToLower(s.written)] {
			s.looseStems = []string{s.written + policy.Separator} // no match in OpenClaw, but plainly meant
		}
		if is(mcp.Get("enabled"), "false") {
			s.switchOff("mcp.enabled is false in the file")
		}
	}
	if r.Format.ID == own {
		r.ownRules()
		return
	}
	r.openClawRules()
	if r.Format.ID == goClaw || has(r.root, "roles") {
		r.goClawRoles()
	}
}

// nextPrefix is OpenClaw's prefix for a name, given those of the servers before it.
func nextPrefix(name string, taken map[string]bool) string {
	natural := policy.NaturalPrefix(name)
	prefix := natural
	for n := 2; taken[prefix]; n++ {
		suffix := "-" + strconv.Itoa(n)
		prefix = natural[:min(len(natural), maxPrefix-len(suffix))] + suffix
	}
	taken[prefix] = true
	return prefix
}

func (r *reading) clawEntry(s *Server, n *json5.Node) error {
	if r.Format.ID == goClaw && is(n.Get("transport"), "http") {
		take(n, "command")
	} else if text(n.Get("command")) != "" {
		take(n, "url", "transport", "type")
	}
	for _, value := range slices.Concat(children(n.Get("env")), children(n.Get("headers"))) {
		if has(value, "source") && has(value, "id") {
			value.Text, value.Kind, value.Children = r.secretRef(s, value), json5.String, nil
		}
	}
	if take(n.Get("codex"), "agents") != nil {
		s.note("codex.agents is left out, as it is about OpenClaw's Codex runs.")
	}
	mcp := r.root.Get("mcp")
	return cmp.Or(
		duration(n, take(n, "connectTimeout", "connect_timeout"), connectKey, second),
		duration(n, mcp.Get("connectTimeoutSeconds"), connectKey, second), duration(n, mcp.Get(connectKey), connectKey, 1),
		duration(n, mcp.Get("callTimeoutSeconds"), requestKey, second), duration(n, mcp.Get(requestKey), requestKey, 1),
	)
}

// secretRef translates one of OpenClaw's SecretRef objects.
func (r *reading) secretRef(s *Server, ref *json5.Node) string {
	source, id := text(ref.Get("source")), text(ref.Get("id"))
	name := cmp.Or(ref.Get("provider"), r.root.Get("secrets", "defaults", source))
	switch provider := r.root.Get("secrets", "providers", text(name)); {
	case source == "env":
		return r.reference(s, id)
	case source == "file" && is(provider.Get("mode"), "singleValue"):
		return "${file:" + text(provider.Get("path")) + "}"
	}
	return r.ask(Input{ID: s.Name + "." + ref.Key, Description: ref.Key + " of " + s.Name + ", which OpenClaw gets from its " + source + " secret " + id, Secret: true})
}

// ownRules reads another console's document.
func (r *reading) ownRules() {
	d, err := config.Parse([]byte(tidy(r.file.Text)))
	if err != nil {
		r.err = fault.New(fault.Invalid, "%w", err)
		return
	}
	r.rules = rulesOf(d.Policy)
	named := namedServers(d)
	for _, s := range r.Servers {
		if i := slices.IndexFunc(named, func(other *policy.Server) bool { return other.Name == s.written }); i >= 0 {
			s.nameAs(named[i])
		}
	}
}
