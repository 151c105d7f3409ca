package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
)

const (
	// MaxName is the longest tool name that model APIs accept.
	MaxName   = 64
	maxPrefix = 30
	// aliasLength leaves room for the prefix that a client adds to a name.
	aliasLength = 48
	// aliasLead starts an alias that would be reserved, or would not start with a letter.
	aliasLead = "tool-"
	// Separator joins a prefix and a name.
	Separator = "__"
)

// reservedPrefixes belong to the console's own tools.
var reservedPrefixes = []string{"mcp", "skill"}

func clean(name string) string { return cleanWith(name, '-') }

func cleanWith(name string, substitute rune) string {
	if isClean(name) {
		return name
	}
	return strings.Map(func(r rune) rune {
		if fitsName(r) {
			return r
		}
		return substitute
	}, strings.TrimSpace(name))
}

func isClean(name string) bool {
	for i := range len(name) {
		if !fitsName(rune(name[i])) {
			return false
		}
	}
	return true
}

func fitsName(r rune) bool { return isLetter(r) || '0' <= r && r <= '9' || r == '_' || r == '-' }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func withHash(name string, limit int, of string) string {
	sum := sha256.Sum256([]byte(of))
	suffix := "-" + hex.EncodeToString(sum[:4])
	return name[:min(len(name), limit-len(suffix))] + suffix
}

// NaturalPrefix is the prefix that a server's name gives when no other server wants it.
func NaturalPrefix(server string) string {
	prefix := strings.ToLower(clean(server))
	if prefix == "" || !isLetter(rune(prefix[0])) {
		prefix = "mcp-" + prefix
	}
	return prefix[:min(len(prefix), maxPrefix)]
}

// written is the name that the server's author gave it.
func (s *Server) written() string {
	name, _ := config.WrittenName(s.Name)
	return name
}

// AssignPrefixes sets each server's Prefix, whatever their order. Of servers
// that want the same one, it stays with those that set it or are named exactly
// so. A server of an agent file gets only what the document's have left,
// and a node's only what both have left, after its node's name.
func AssignPrefixes(servers []*Server) {
	var own, brought, hosted []*Server
	for _, s := range servers {
		if node, _ := config.NodeOf(s.Name); node != "" {
			hosted = append(hosted, s)
		} else if s.Prefix = NaturalPrefix(s.written()); s.written() == s.Name {
			own = append(own, s)
		} else {
			brought = append(brought, s)
		}
	}
	wanted, chosen := map[string]int{}, map[string]bool{}
	for _, s := range own {
		if s.Entry.Prefix != nil {
			s.Prefix = *s.Entry.Prefix
			chosen[strings.ToLower(s.Prefix)] = true
		}
		wanted[strings.ToLower(s.Prefix)]++
	}
	for _, s := range own {
		s.yieldIf(s.Entry.Prefix == nil && (chosen[s.Prefix] || wanted[s.Prefix] > 1 && s.Prefix != s.Key()))
	}
	for _, s := range own {
		head, _, _ := strings.Cut(strings.ToLower(s.Prefix)+Separator, Separator)
		wanted[head]++
	}
	for _, guests := range [][]*Server{brought, hosted} {
		for _, s := range guests {
			s.Prefix = s.guestPrefix()
			wanted[s.Prefix]++
		}
		for _, s := range guests {
			s.yieldIf(wanted[s.Prefix] > 1)
		}
	}
}

// guestPrefix is the prefix that a server from outside the document asks for.
func (s *Server) guestPrefix() string {
	node, prefix := config.NodeOf(s.written())
	if s.Entry.Prefix != nil && *s.Entry.Prefix != "" {
		prefix = *s.Entry.Prefix
	}
	if prefix = NaturalPrefix(prefix); node != "" {
		prefix = NaturalPrefix(config.NodePrefix(node) + prefix)
	}
	// With no separator in it, its tools cannot pass for those of a shorter prefix.
	return strings.TrimRight(strings.ReplaceAll(prefix, Separator, "-"), "_")
}

func (s *Server) yieldIf(contested bool) {
	if contested || slices.Contains(reservedPrefixes, strings.ToLower(s.Prefix)) {
		s.Prefix = withHash(s.Prefix, maxPrefix, s.Key())
	}
}

func join(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + Separator + name
}

// Expose returns the name under which a tool or a prompt is offered. One that
// had to be changed gets a hash, so that it never depends on its neighbours.
func (s *Server) Expose(name string) string {
	exposed := join(s.Prefix, name)
	if exposed != clean(exposed) || len(exposed) > MaxName || reserved(exposed) {
		return s.Alias(name)
	}
	return exposed
}

// Alias is the hashed name, which is also the way out when two servers expose the same one.
func (s *Server) Alias(name string) string {
	alias := clean(join(s.Prefix, name))
	if alias == "" || reserved(alias) || !isLetter(rune(alias[0])) {
		alias = aliasLead + alias
	}
	return withHash(alias, aliasLength, s.Key()+"\x00"+name)
}

func reserved(name string) bool {
	prefix, _, prefixed := strings.Cut(name, Separator)
	return prefixed && slices.Contains(reservedPrefixes, strings.ToLower(prefix))
}

// stems are the lower-cased ways in which a rule can start that means the server's tools.
func (s *Server) stems() []string {
	stems := []string{join(s.Prefix, ""), s.Name + "/", join(NaturalPrefix(s.written()), ""), join(s.written(), ""), s.written() + "/"}
	for i := range stems {
		stems[i] = strings.ToLower(stems[i])
	}
	return slices.Compact(slices.Sorted(slices.Values(stems)))
}

// NamedBy reports whether a rule starts with one of the server's names or prefixes.
func (s *Server) NamedBy(rule string) bool {
	return slices.ContainsFunc(s.stems(), func(stem string) bool { return stem != "" && strings.HasPrefix(normal(rule), stem) })
}

// NamesNode reports whether a rule starts with a prefix that one of a node's servers could have.
func NamesNode(rule, node string) bool {
	prefix, _, whole := strings.Cut(normal(rule), Separator)
	return whole && strings.HasPrefix(prefix, config.NodePrefix(node))
}

// spellings are the lower-cased names by which a rule can mean a tool.
type spellings struct {
	// own can only mean this tool. loose may mean others too, so only a
	// restriction goes by them: no renaming lets a tool slip past a deny.
	own, loose []string
}

func spellingsOf(t *Target) spellings {
	s, written := t.Server, t.Server.written()
	names := spellings{own: []string{t.Exposed, join(s.Prefix, clean(t.Name)), s.Name + "/" + t.Name}}
	// Most tools have no other spelling, which is quicker to see than to work out.
	ordinary := t.Prompt == "" && t.Name == clean(t.Name) && written == s.Name && written == s.Prefix && written == NaturalPrefix(written)
	for _, name := range []string{t.Name, t.Prompt} {
		if name != "" && !ordinary {
			names.loose = append(names.loose, join(s.Prefix, name), join(NaturalPrefix(written), clean(name)), join(written, name), written+"/"+name, s.Name+"/"+name)
			// Most clients write _ for an odd character, and so do the rules that come from them.
			if underscored := cleanWith(name, '_'); underscored != name {
				names.loose = append(names.loose, join(s.Prefix, underscored), s.Name+"/"+underscored)
			}
		}
	}
	if t.Prompt != "" {
		names.loose = append(names.loose, s.Expose(t.Prompt), s.Alias(t.Prompt), s.SkillName(t.Prompt))
	}
	for _, list := range [][]string{names.own, names.loose} {
		for i := range list {
			list[i] = strings.ToLower(list[i])
		}
	}
	names.own = slices.Compact(names.own)
	names.loose = slices.DeleteFunc(names.loose, func(name string) bool { return slices.Contains(names.own, name) })
	return names
}

// everything reports whether a pattern is one of OpenClaw's names for all MCP tools.
func everything(pattern string) bool { return pattern == "bundle-mcp" || pattern == "group:plugins" }

func normal(pattern string) string { return strings.ToLower(strings.TrimSpace(pattern)) }

func matches(pattern string, names []string) bool {
	pattern = normal(pattern)
	return everything(pattern) || slices.ContainsFunc(names, func(name string) bool { return glob.Match(pattern, name) })
}

func first(patterns []string, match func(string) bool) (string, bool) {
	if i := slices.IndexFunc(patterns, match); i >= 0 {
		return patterns[i], true
	}
	return "", false
}

func (n spellings) is(key string) bool { return slices.Contains(n.own, strings.ToLower(key)) }

func (n spellings) fits(pattern string) bool {
	return matches(pattern, n.own) || matches(pattern, n.loose)
}

func (q *question) allowed(patterns []string) (string, bool) {
	return first(q.rules.shortlist(patterns, q.names.own), func(pattern string) bool { return matches(pattern, q.names.own) })
}

func (q *question) denied(patterns []string) (string, bool) {
	return first(q.rules.shortlist(patterns, q.names.own, q.names.loose), q.names.fits)
}
