package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

const (
	keyInclude = "toolFilter.include"
	keyExclude = "toolFilter.exclude"
)

// entryAliases lists the spellings that other products use for each key.
var entryAliases = map[string][]string{
	"env":                 {"environment"},
	"cwd":                 {"workingDirectory"},
	"url":                 {"serverUrl", "httpUrl"},
	"transport":           {"type", "transportType"},
	"headers":             {"httpHeaders"},
	"enabled":             {"disabled"},
	"connectionTimeoutMs": {"connectTimeoutMs"},
	"approval":            {"codex.defaultToolsApprovalMode"},
	"instruction":         {"description", "config.instruction"},
	"oauth.redirectUrl":   {"oauth.redirectUri"},
	keyInclude: {
		"allowTools", "allowedTools", "includeTools", "includedTools", "enabledTools",
		"toolAllowlist", "toolWhitelist", "tools",
	},
	keyExclude: {
		"denyTools", "deniedTools", "blockTools", "blockedTools", "excludeTools", "excludedTools", "disabledTools",
		"disallowedTools", "toolDenylist", "toolBlocklist", "toolBlacklist", "config.toolBlacklist",
	},
}

// entryHints are wrong keys whose meaning is plain, though no slip of the finger.
var entryHints = map[string]string{
	"cmd": "command", "arguments": "args", "endpoint": "url", "filter": "toolFilter",
	"include": keyInclude, "allow": keyInclude, "allowlist": keyInclude, "whitelist": keyInclude,
	"exclude": keyExclude, "deny": keyExclude, "denylist": keyExclude, "blocklist": keyExclude, "blacklist": keyExclude,
	"approvalmode": "approval", "requireapproval": "approval", "defaulttoolsapprovalmode": "approval",
}

// An entryField is a dotted canonical key and its place in Entry.
type entryField struct {
	key   string
	index []int
}

var (
	entryFields = fieldsOf(reflect.TypeFor[Entry](), "", nil)
	// spellings maps every accepted dotted key to its field.
	spellings = spellingsOf(entryFields)
	// keysUnder lists the accepted keys of the entry ("") and of each object in it.
	keysUnder = groupKeys(slices.Sorted(maps.Keys(spellings)))
)

func (f entryField) of(e *Entry) reflect.Value {
	return reflect.ValueOf(e).Elem().FieldByIndex(f.index)
}

func fieldsOf(t reflect.Type, prefix string, parent []int) []entryField {
	var fields []entryField
	for i, key := range keysOf(t) {
		index := append(slices.Clone(parent), i)
		if inner := t.Field(i).Type; inner.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(inner, key+".", index)...)
		} else {
			fields = append(fields, entryField{prefix + key, index})
		}
	}
	return fields
}

func spellingsOf(fields []entryField) map[string]entryField {
	all := map[string]entryField{}
	for _, f := range fields {
		for _, key := range append([]string{f.key}, entryAliases[f.key]...) {
			all[key], all[snakeCase(key)] = f, f
		}
	}
	return all
}

func groupKeys(dotted []string) map[string][]string {
	groups := map[string][]string{}
	for _, path := range dotted {
		outer, inner, nested := strings.Cut(path, ".")
		if nested {
			groups[outer] = append(groups[outer], inner)
		}
		groups[""] = append(groups[""], outer)
	}
	groups[""] = slices.Compact(groups[""])
	return groups
}

// A setting is one key of an entry as its author wrote it.
type setting struct {
	entryField // zero if the key is unknown
	group      string
	node       *json5.Node
}

func (s setting) path() []string {
	if s.group == "" {
		return []string{s.node.Key}
	}
	return []string{s.group, s.node.Key}
}

func (s setting) spelling() string { return strings.Join(s.path(), ".") }

func isGroup(key string) bool { return key != "" && keysUnder[key] != nil }

// settingsOf flattens an entry, so that reading and editing agree on what each key means.
func settingsOf(entry *json5.Node) []setting {
	var all []setting
	for _, n := range entry.Children {
		if !isGroup(n.Key) || n.Kind != json5.Object {
			all = append(all, setting{spellings[n.Key], "", n})
			continue
		}
		for _, inner := range n.Children {
			all = append(all, setting{spellings[n.Key+"."+inner.Key], n.Key, inner})
		}
	}
	return all
}
