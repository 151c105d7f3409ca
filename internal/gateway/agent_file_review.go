package gateway

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// FileState says how an agent file on disk stands to what was accepted.
type FileState string

// The states of an agent file. In all but the first, what was accepted before stays in force.
const (
	FileAccepted FileState = "accepted"
	FileNew      FileState = "new"
	FileChanged  FileState = "changed"
	FileDeleted  FileState = "deleted"
	FileBroken   FileState = "broken"
)

// AgentFile is what an admin needs to judge an mcp-config.yaml. It holds no secret.
type AgentFile struct {
	Path     string       `json:"path"`
	Agents   []string     `json:"agents"`
	State    FileState    `json:"state"`
	Problem  string       `json:"problem,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Servers  []FileServer `json:"servers"`
	Hash     string       `json:"hash"`
}

// FileServer is one entry of an agent file.
type FileServer struct {
	Name string `json:"name"`
	// Before is the accepted entry and After the file's, both masked. One may be empty.
	Before wire.Raw `json:"before,omitempty"`
	After  wire.Raw `json:"after,omitempty"`
	// Changed is also set where the difference lies under a mask.
	Changed bool `json:"changed"`
	// Target is the command or the URL that gets what the references read.
	Target   string   `json:"target,omitempty"`
	Reads    []string `json:"reads,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (g *Gateway) reviewFile(st *state, p proposal) AgentFile {
	review := AgentFile{Path: p.path, Agents: p.agents, State: FileAccepted}
	before, after := &config.AgentFile{}, &config.AgentFile{}
	if st.files.has(p.path) {
		before = st.files[p.path].AgentFile
	}
	err := p.err
	switch {
	case absent(err) && st.files.has(p.path):
		review.State, err = FileDeleted, nil
	case err != nil:
	case !p.waits(st):
		after = before
	default:
		if review.State = FileNew; st.files.has(p.path) {
			review.State = FileChanged
		}
		after, err = config.ParseAgentFile(p.path, p.text)
	}
	if err != nil {
		review.State, review.Problem = FileBroken, g.options.Redactor.Text(err.Error())
		return review
	}
	for _, warning := range after.Warnings {
		review.Warnings = append(review.Warnings, warning.Error())
	}
	review.Servers = compareServers(st.doc, before.Servers, after.Servers)
	review.Hash = g.versionOf([]any{review, p.text})
	return review
}

func compareServers(doc *config.Document, before, after []*config.Server) (servers []FileServer) {
	find := func(list []*config.Server, name string) int {
		return slices.IndexFunc(list, func(s *config.Server) bool { return strings.EqualFold(s.Name, name) })
	}
	for _, s := range after {
		shown := FileServer{Name: s.Name, After: s.Raw, Changed: true, Target: s.Entry.Target()}
		if i := find(before, s.Name); i >= 0 {
			shown.Before = before[i].Raw
			shown.Changed = string(before[i].Raw) != string(s.Raw) || !reflect.DeepEqual(before[i].Entry, s.Entry)
		}
		for _, reference := range doc.References(&s.Entry) {
			shown.Reads = append(shown.Reads, describeReference(reference))
		}
		if shown.Changed && strings.Contains(string(s.Raw), config.Mask) {
			shown.Warnings = append(shown.Warnings, "Values that may be secrets are masked here. Read them in the file.")
		}
		for _, problem := range s.Problems {
			shown.Warnings = append(shown.Warnings, "It would be held: "+problem.Error())
		}
		for _, warning := range s.Warnings {
			shown.Warnings = append(shown.Warnings, warning.Error())
		}
		servers = append(servers, shown)
	}
	for _, s := range before {
		if find(after, s.Name) < 0 {
			servers = append(servers, FileServer{Name: s.Name, Before: s.Raw, Changed: true})
		}
	}
	return servers
}

func describeReference(r config.Reference) string {
	source := map[string]string{config.KindEnv: "the console's variable", config.KindSecret: "the stored secret", config.KindFile: "the file"}[r.Kind]
	text := fmt.Sprintf("%s reads %s %s", r.Field, source, r.Name)
	if r.Through != "" {
		text += ", by way of env." + r.Through + " in the console's document"
	}
	return text
}

// Describe says how the entry stands to the accepted one.
func (s FileServer) Describe() string {
	switch {
	case len(s.Before) == 0:
		return "new"
	case len(s.After) == 0:
		return "removed"
	case s.Changed && string(s.Before) == string(s.After):
		return "changed in a hidden value"
	case s.Changed:
		return "changed"
	}
	return "unchanged"
}
