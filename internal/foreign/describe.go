package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/config"
)

// Fact is one setting of a planned server, in words.
type Fact struct{ Label, Value string }

// Facts lists what else, besides its Target, decides how a server runs.
func (row *Planned) Facts() (facts []Fact) {
	e := &row.Entry
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, Fact{label, value})
		}
	}
	if e.Command == "" {
		add("Transport", cmp.Or(string(e.Transport), "streamable-http, then sse"))
	}
	add("Project", row.Project)
	add("Runs in", e.Cwd)
	add("Environment", pairs(e.Env, "="))
	add("Headers", pairs(e.Headers, ": "))
	var reads []string
	for _, ref := range row.Reads {
		reads = added(reads, ref.Text+" for "+ref.Field)
	}
	add("Reads", strings.Join(reads, "\n"))
	add("Sign-in", strings.TrimSpace(e.Auth+" "+e.OAuth.Scope))
	add("Login lent to", strings.Trim(fmt.Sprint(e.OAuth.LendTo), "[]"))
	add("Certificates", strings.TrimSpace(e.CACert+" "+e.ClientCert))
	add("Only tools", strings.Join(e.ToolFilter.Include, ", "))
	add("Not tools", strings.Join(e.ToolFilter.Exclude, ", "))
	add("Approval", approvalWords[e.Approval])
	add("Sharing", string(e.Sharing))
	add("Time to connect", seconds(e.ConnectionTimeoutMs))
	add("Time for a request", seconds(e.RequestTimeoutMs))
	if e.Prefix != nil {
		add("Tool prefix", cmp.Or(*e.Prefix, "none"))
	}
	if e.LogPayloads {
		add("Call log", "keeps arguments and results")
	}
	return facts
}

var approvalWords = map[config.Mode]string{
	config.ModeAllow: "never asks", config.ModeAuto: "asks unless a tool is marked safe", config.ModeAsk: "asks",
	config.ModePrompt: "asks every time", config.ModeDeny: "refuses every call",
}

func pairs(values map[string]string, separator string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, name+separator+values[name])
	}
	return strings.Join(lines, "\n")
}

func seconds(ms int) string {
	if ms == 0 {
		return ""
	}
	return fmt.Sprintf("%g s", (time.Duration(ms) * time.Millisecond).Seconds())
}

// Outcome says in a few words what the import does with the server.
func (row *Planned) Outcome() string {
	switch {
	case row.Status == Unchanged:
		return "already here"
	case row.Status == NameTaken:
		return "skipped: a different server has this name"
	case !row.Enabled:
		return "new, switched off"
	}
	return "new"
}

// Why is the reason, with its line if the file's syntax gives one.
func (s Skip) Why() string {
	if s.Line == 0 {
		return s.Reason
	}
	return fmt.Sprintf("line %d: %s", s.Line, s.Reason)
}
