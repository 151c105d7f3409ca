package gateway

import (
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
)

// pick is a server, and one of its tools by upstream name unless tool is empty.
type pick struct {
	offer *offer
	tool  string
}

func (p pick) key() policy.Switch { return policy.Switch{Server: p.offer.Key(), Tool: p.tool} }

func (p pick) String() string {
	if p.tool == "" {
		return "the server " + p.offer.Name
	}
	return p.offer.Name + "/" + p.tool
}

// source finds a server, or the skill files, by name.
func (ix *index) source(name string) *offer {
	if strings.EqualFold(name, config.SkillServer) {
		return ix.skillFiles
	}
	return ix.offerOf[strings.ToLower(name)]
}

// exists is true also of any tool of a server that has not been listed, and of
// one that has gone while the session had it switched off.
func (v *view) exists(p pick) bool {
	return p.tool == "" || p.offer.tool(p.tool) != nil || v.subject.Off[p.key()] ||
		!p.offer.known && p.tool == plain.Line(p.tool, maxQuotedName)
}

// pickByName reads what a person typed: an exposed name, server/tool, or a
// whole server as its name, server/* or prefix__*.
func (v *view) pickByName(reader auth.User, name string) (pick, error) {
	if name == "" {
		return pick{}, fault.Field("tool", "Name a tool, by its exposed name or as server/tool.")
	} else if it := v.tools.byName[name]; it != nil {
		return pick{it.offer, it.key}, nil
	} else if o := v.source(name); o != nil {
		return pick{offer: o}, nil
	}
	for _, o := range v.sources() {
		for _, stem := range []string{o.Name + "/", o.Prefix + policy.Separator, o.Name + policy.Separator} {
			if len(name) <= len(stem) || !strings.EqualFold(name[:len(stem)], stem) {
				continue
			}
			if p := (pick{o, name[len(stem):]}); p.tool == "*" {
				return pick{offer: o}, nil
			} else if v.exists(p) {
				return p, nil
			}
		}
	}
	return pick{}, v.unknownName(reader, name)
}

// unknownName suggests only what the reader could see in the session's Tool access.
func (v *view) unknownName(reader auth.User, name string) error {
	var names, bare []string
	meant := map[string]string{}
	open := v.unswitched()
	for _, o := range v.sources() {
		if !reader.IsAdmin() && !open.reaches(o) {
			continue
		}
		names = append(names, o.Name)
		for _, it := range o.tools {
			names, bare, meant[it.key] = append(names, it.exposed, o.Name+"/"+it.key), append(bare, it.key), it.exposed
		}
	}
	name = plain.Line(name, maxQuotedName)
	known := slices.Concat(names, bare)
	near := config.Nearest(name, known)
	// Clients put their own name for the console in front, as in mcp__console__files__read.
	for rest := name; near == "" && rest != ""; {
		if _, rest, _ = strings.Cut(rest, "_"); slices.Contains(names, rest) && strings.Contains(rest, policy.Separator) {
			near = rest
		}
	}
	if near == "" {
		return fault.New(fault.NotFound, "There is no tool or server named %q.", name)
	} else if !slices.Contains(names, near) {
		near = meant[near]
	}
	return fault.New(fault.NotFound, "There is no tool or server named %q. Did you mean %w?", name, NearMiss(near))
}

// NearMiss is wrapped in the error about an unknown name, and is the name that was probably meant.
type NearMiss string

func (n NearMiss) Error() string { return string(n) }
