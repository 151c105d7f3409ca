package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// Empty is the document that a new console starts with.
const Empty = "{\n  \"mcp\": {\n    \"servers\": {}\n  }\n}\n"

const maxNameLength = 128

// IncludeKey is how OpenClaw splits its settings over files. To ignore one could drop a restriction.
const IncludeKey = "$include"

const noIncludes = IncludeKey + " is not read here; `console mcp import` reads an openclaw.json with the files that it includes"

var policySections = []string{"tools", "audiences", "agents", "roles"}

// Parse reads one revision. A bad server entry is held and the others load;
// any other mistake rejects the revision with a *Problem.
func Parse(text []byte) (*Document, error) {
	if plainlyTooLarge(text) {
		return nil, tooLarge(DefaultLimits().DocumentBytes)
	}
	return parse(text, func(*json5.Node) error { return nil })
}

// plainlyTooLarge reports whether a text can be refused unread, as it cannot be raising the limit.
func plainlyTooLarge(text []byte) bool {
	return len(text) > DefaultLimits().DocumentBytes && !bytes.Contains(text, []byte("documentBytes"))
}

// parse lets amend change the tree before it is read.
func parse(text []byte, amend func(root *json5.Node) error) (*Document, error) {
	d := &Document{
		Text: text, Enabled: true, Limits: DefaultLimits(),
		ConnectTimeout: 30 * time.Second, RequestTimeout: time.Minute,
		IdleTimeout: 30 * time.Minute, ApprovalTimeout: 2 * time.Minute,
		Env: map[string]string{}, byName: map[string]*Server{},
		secrets: sync.OnceValue(func() []span { return secretsIn(text) }),
	}
	root, err := parseObject(text)
	if err == nil {
		err = amend(root)
	}
	if err != nil {
		return nil, err
	}
	r := &reader{}
	r.root(root, d)
	if len(text) > d.Limits.DocumentBytes && r.err() == nil {
		return nil, tooLarge(d.Limits.DocumentBytes)
	}
	r.servers(root.Get("mcp", "servers"), "mcp.servers", d)
	r.policy(root, d)
	if err := r.err(); err != nil {
		return nil, err
	}
	d.Warnings = r.warnings
	return d, nil
}

func tooLarge(limit int) *Problem {
	return &Problem{Path: "limits.documentBytes", Message: fmt.Sprintf("the document is over its limit of %d bytes (limits.documentBytes)", limit)}
}

func parseObject(text []byte) (*json5.Node, error) {
	if len(bytes.Trim(text, " \t\r\n\uFEFF")) == 0 {
		return nil, &Problem{Line: 1, Column: 1, Message: "the text is empty; it needs at least {}"}
	}
	root, err := json5.Parse(text)
	if err != nil {
		return nil, asProblem(err)
	}
	if root.Kind != json5.Object {
		return nil, &Problem{Line: root.Line, Column: root.Column, Message: "expected an object in braces"}
	}
	return root, nil
}

func asProblem(err error) error {
	if syntax, ok := errors.AsType[*json5.Error](err); ok {
		return &Problem{Line: syntax.Line, Column: syntax.Column, Message: syntax.Message}
	}
	return err
}

func (r *reader) root(root *json5.Node, d *Document) {
	for _, n := range root.Children {
		switch {
		case n.Key == "mcp":
			r.mcp(n, d)
		case n.Key == "env":
			r.variables(n, "env", d.Env)
		case n.Key == "skills":
			r.skills(n, d)
		case n.Key == "model":
			r.model(n, d)
		case n.Key == "limits":
			r.read(n, "limits", &d.Limits)
		case n.Key == "$schema", slices.Contains(policySections, n.Key):
		case Nearest(n.Key, []string{"mcp"}) != "" && n.Get("servers") != nil:
			r.misspelt(n, n.Key, "mcp")
		default:
			r.stray(n, n.Key, nil)
		}
	}
}

func (r *reader) mcp(section *json5.Node, d *Document) {
	type timeout struct {
		into *time.Duration
		unit time.Duration
	}
	timeouts := map[string]timeout{
		"connectionTimeoutMs":   {&d.ConnectTimeout, time.Millisecond},
		"connectTimeoutSeconds": {&d.ConnectTimeout, time.Second},
		"requestTimeoutMs":      {&d.RequestTimeout, time.Millisecond},
		"callTimeoutSeconds":    {&d.RequestTimeout, time.Second},
		"sessionIdleTtlMs":      {&d.IdleTimeout, time.Millisecond},
		"approvalTimeoutMs":     {&d.ApprovalTimeout, time.Millisecond},
	}
	known := append(slices.Sorted(maps.Keys(timeouts)), "enabled", "servers", "configFilePath", string(DisabledOnNodes), string(PinnedOnNodes))
	for _, n := range r.members(section, "mcp") {
		path := "mcp." + n.Key
		switch t, isTimeout := timeouts[n.Key]; {
		case isTimeout:
			var count int
			r.read(n, path, &count)
			*t.into = cmp.Or(time.Duration(count)*t.unit, *t.into)
		case n.Key == "enabled":
			r.read(n, path, &d.Enabled)
		case n.Key == "configFilePath":
			r.read(n, path, &d.FallbackFile)
		case slices.Contains(nodeSwitches, NodeSwitch(n.Key)):
			r.nodeSwitch(n, path, d)
		case n.Key != "servers":
			r.stray(n, path, known)
		}
	}
}

// homes says where keys belong that would do harm if ignored somewhere else.
var homes = map[string]string{
	"mcpServers": "mcp.servers", "servers": "mcp.servers", "disabled": "mcp.enabled",
	"allow": "tools.allow", "deny": "tools.deny", "sandbox": "tools.sandbox",
	"tools": "tools", "audiences": "audiences", "agents": "agents", "roles": "roles", "limits": "limits",
}

var homeKeys = slices.Sorted(maps.Keys(homes))

// stray reports an unknown key at the top level or under mcp.
func (r *reader) stray(n *json5.Node, path string, siblings []string) {
	home := homes[Nearest(n.Key, homeKeys)]
	switch sibling := Nearest(n.Key, siblings); {
	case sibling != "":
		r.misspelt(n, path, sibling)
	case home != "" && siblings != nil:
		r.fail(n, path, "%s is not a known key; did you mean %q, from the top level?", path, home)
	case home != "":
		r.misspelt(n, path, home)
	case n.Key == IncludeKey:
		r.fail(n, path, noIncludes)
	case restrictsTools(n.Key):
		r.misspelt(n, path, "tools")
	default:
		r.ignore(n, path)
	}
}

// variables reads the env section, where OpenClaw also nests them under vars.
func (r *reader) variables(section *json5.Node, path string, into map[string]string) {
	for _, n := range r.members(section, path) {
		switch at := path + "." + n.Key; {
		case n.Kind == json5.Object && at == "env.vars":
			r.variables(n, at, into)
		case n.Kind == json5.Object:
			r.ignore(n, at)
		default:
			into[n.Key] = r.text(n, at)
		}
	}
}

func (r *reader) servers(section *json5.Node, path string, d *Document) {
	entries := r.members(section, path)
	if len(entries) > d.Limits.Servers {
		r.fail(entries[d.Limits.Servers], path, "there are %d servers, and the limit is %d (limits.servers)", len(entries), d.Limits.Servers)
		return
	}
	spellings := map[string]int{}
	for _, n := range entries {
		spellings[strings.ToLower(n.Key)]++
	}
	for _, n := range entries {
		own, folded := &reader{base: path + "." + n.Key}, strings.ToLower(n.Key)
		if err := ValidName(n.Key); err != nil {
			own.fail(n, "", "%s", err)
		} else if spellings[folded] > 1 {
			own.fail(n, "", "another server's name differs from this one only by case; rename one of them")
		}
		s := &Server{Name: n.Key, Entry: own.entry(n)}
		if secret := s.Entry.OAuth.ClientSecret; secret != "" && !onlyReference(secret) {
			own.fail(n, "oauth.clientSecret", "oauth.clientSecret must be a reference such as ${secret:NAME}, not the secret itself")
		}
		n.Key = "" // a server may be named "env"
		maskTree(n, "", func(n *json5.Node, masked string) { n.Kind, n.Text = json5.String, masked })
		s.Raw, s.Problems, s.Warnings = n.JSON(), own.problems, own.warnings
		d.Servers = append(d.Servers, s)
		d.byName[folded] = cmp.Or(d.byName[folded], s)
	}
}

// ValidName reports why a name cannot be given to a server.
func ValidName(name string) error {
	switch _, marked := WrittenName(name); {
	case marked:
		return fault.Field("name", "a name that ends in @ and eight hex digits is reserved for the servers of agent files")
	case hasNodeMark(name):
		return fault.Field("name", "a name that starts with %s is reserved for the servers of nodes", nodeMark)
	case strings.TrimSpace(name) == "":
		return fault.Field("name", "the name is empty")
	case strings.EqualFold(name, "__proto__"), name == ".", name == "..", strings.EqualFold(name, SkillServer):
		return fault.Field("name", "the name %q is reserved", name)
	case !utf8.ValidString(name), strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return fault.Field("name", "the name holds a control character")
	case strings.TrimSpace(name) != name:
		return fault.Field("name", "the name starts or ends with a space")
	case utf8.RuneCountInString(name) > maxNameLength:
		return fault.Field("name", "the name is longer than %d characters", maxNameLength)
	}
	return nil
}
