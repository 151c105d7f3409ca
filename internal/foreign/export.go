package foreign

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

// Exported is the document's servers, written for another program.
type Exported struct {
	Format string `json:"format"`
	Text   string `json:"text"`
	// Variables are those that Text refers to in place of secrets.
	Variables []Variable `json:"variables"`
	// Notes say what the format cannot hold.
	Notes []string `json:"notes"`
}

// Variable is an environment variable that the other program must be given.
type Variable struct {
	Name string `json:"name"`
	// For says which value it stands for.
	For string `json:"for"`
}

var (
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	// innermost matches a reference that holds no other.
	innermost = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)

	openClawModes = map[config.Mode]string{config.ModeAllow: "approve", config.ModeAuto: "auto", config.ModeAsk: "prompt", config.ModePrompt: "prompt"}
)

type exporter struct {
	Exported
	doc  *config.Document
	root *json5.Node
	// taken are the variables that the document's entries read, and prefixes those of OpenClaw so far.
	taken, prefixes map[string]bool
	deny            []string
}

// Export writes a document in the format OpenClaw or Common. Each secret becomes a ${VARIABLE}.
func Export(doc *config.Document, format string) (Exported, error) {
	x := &exporter{doc: doc, root: &json5.Node{}, taken: map[string]bool{}, prefixes: map[string]bool{}}
	write, section := x.openClaw, []string{"mcp", "servers"}
	if x.Format = OpenClaw; strings.EqualFold(format, Common) {
		x.Format, write, section = Common, x.common, []string{Common}
	} else if !strings.EqualFold(format, OpenClaw) {
		return Exported{}, fault.Field("format", "the format must be %s or %s", OpenClaw, Common)
	}
	put(x.root, struct{}{}, section...)
	for _, s := range doc.Servers {
		for _, ref := range s.Entry.References() {
			x.taken[ref.Name] = true
		}
	}
	for i, named := range namedServers(doc) {
		if len(doc.Servers[i].Problems) > 0 || named.Entry.Scope != "" {
			x.note("%s is left out: its entry has a mistake, or it was added for one session.", named.Name)
		} else {
			put(x.root, write(x.server(named)), append(section, named.Name)...)
		}
	}
	if len(x.deny) > 0 {
		put(x.root, x.deny, "tools", "deny")
	}
	x.note("Audiences, agents, roles, the sandbox and sign-ins are not exported.")
	text := jsontext.Value(x.root.JSON())
	err := text.Indent(jsontext.WithIndent("  "))
	x.Text = string(text) + "\n"
	return x.Exported, err
}

func (x *exporter) note(format string, args ...any) {
	x.Notes = added(x.Notes, fmt.Sprintf(format, args...))
}

// server returns an entry without its secrets, and with the tools section's limits on it.
func (x *exporter) server(named *policy.Server) *Server {
	s := &Server{Name: named.Name}
	s.Entry = mapStrings(named.Entry.Masked(), func(path []string, text string) string {
		if path[0] == "toolFilter" || path[0] == "instruction" || path[len(path)-1] == "clientSecret" {
			return text
		}
		text = x.references(text)
		for strings.Contains(text, config.Mask) {
			what := fmt.Sprintf("what the console's document has in its place, in %s of %s", strings.Join(path, "."), s.Name)
			text = strings.Replace(text, config.Mask, "${"+x.variable(s.Name+"_"+path[len(path)-1], what, true)+"}", 1)
		}
		return text
	})
	s.nameAs(named)
	g := s.gate(x.doc.Policy.Tools)
	s.limitTo(g.allow, "tools")
	if s.deny = g.deny; !x.doc.Enabled || s.Entry.Approval == config.ModeDeny || slices.Contains(s.Entry.ToolFilter.Exclude, "*") {
		s.Entry.Enabled = new(false)
	}
	return s
}

// references leaves only references to variables, and for OpenClaw only plain ones in capitals.
func (x *exporter) references(text string) string {
	const open, shut = "\x00", "\x01" // hide the finished ones from the next round
	for before := ""; before != text; {
		before = text
		text = replaceReferences(innermost, text, func(inside string) string {
			name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
			if kind, rest, ok := strings.Cut(name, ":"); ok {
				name = x.variable(rest, "the "+kind+" "+rest, false)
			} else if x.Format == OpenClaw && name != strings.ToUpper(name) {
				name = x.variable(name, "the variable "+name, false)
			} else if x.doc.Env[name] != "" && !slices.ContainsFunc(x.Variables, func(v Variable) bool { return v.Name == name }) {
				x.Variables = append(x.Variables, Variable{name, "env." + name + " of the console's document"})
			}
			if hasFallback && x.Format == OpenClaw {
				x.note("OpenClaw has no defaults in references, so %s must be set.", name)
			} else if hasFallback {
				name += ":-" + fallback
			}
			return open + name + shut
		})
	}
	return strings.NewReplacer(open, "${", shut, "}").Replace(text)
}

// variable names a value after stem. Unless it is fresh, the same value gets the same name again.
func (x *exporter) variable(stem, what string, fresh bool) string {
	if i := slices.IndexFunc(x.Variables, func(v Variable) bool { return v.For == what }); i >= 0 && !fresh {
		return x.Variables[i].Name
	}
	if stem = strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(stem), "_"), "_"); stem < "A" {
		stem = "MCP_" + stem
	}
	name := unique(stem, "_", func(name string) bool { return x.taken[name] })
	x.taken[name], x.Variables = true, append(x.Variables, Variable{name, what})
	return name
}

func (x *exporter) openClaw(s *Server) *json5.Node {
	e, n := s.Entry, &json5.Node{}
	if e.Transport == config.Stdio {
		e.Transport = ""
	} else {
		e.Transport = transportOf(&e)
	}
	if e.OAuth.ClientID != "" {
		x.note("%s has an OAuth client of its own, which OpenClaw cannot use.", s.Name)
	}
	put(n, config.Entry{
		Command: e.Command, Args: e.Args, Env: e.Env, Cwd: e.Cwd, URL: e.URL, Transport: e.Transport, Headers: e.Headers,
		SSLVerify: e.SSLVerify, ClientCert: e.ClientCert, ClientKey: e.ClientKey, Auth: e.Auth,
		OAuth:   config.OAuth{Scope: e.OAuth.Scope, ClientMetadataURL: e.OAuth.ClientMetadataURL, Identity: e.OAuth.Identity},
		Enabled: e.Enabled, ConnectionTimeoutMs: e.ConnectionTimeoutMs, RequestTimeoutMs: e.RequestTimeoutMs, Parallel: e.Parallel, ToolFilter: e.ToolFilter,
	})
	if mode := openClawModes[e.Approval]; mode != "" {
		put(n, mode, "codex", "defaultToolsApprovalMode")
		x.note("OpenClaw applies approval modes to Codex runs only.")
	}
	stem := stemOf(nextPrefix(s.Name, x.prefixes))
	for _, tool := range s.deny {
		x.deny = added(x.deny, stem+notInPattern.ReplaceAllString(tool, "-"))
	}
	return n
}

var notInPattern = regexp.MustCompile(`[^\w*-]`)

func (x *exporter) common(s *Server) *json5.Node {
	e, n := s.Entry, &json5.Node{}
	if e.Transport == config.Stdio {
		put(n, config.Entry{Command: e.Command, Args: e.Args, Env: e.Env, Cwd: e.Cwd})
	} else {
		put(n, config.Entry{URL: e.URL, Headers: e.Headers})
		put(n, strings.TrimPrefix(string(transportOf(&e)), "streamable-"), "type")
	}
	if len(e.ToolFilter.Include) > 0 {
		put(n, e.ToolFilter.Include, "includeTools")
	}
	if exclude := added(e.ToolFilter.Exclude, s.deny...); len(exclude) > 0 {
		put(n, exclude, "excludeTools")
	}
	if !e.IsEnabled() {
		put(n, true, "disabled")
	}
	if has(n, "includeTools", "excludeTools", "disabled") || e.Approval != "" {
		x.note("%s is switched off, filtered or needs approval. Many clients ignore that in this format, and offer all its tools.", s.Name)
	}
	return n
}

// transportOf settles what the console would find out by trying, as other programs do not try.
func transportOf(e *config.Entry) config.Transport {
	if e.Transport == "" && strings.HasSuffix(e.URL, "/sse") {
		return config.SSE
	}
	return cmp.Or(e.Transport, config.StreamableHTTP)
}
