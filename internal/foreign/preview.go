package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
)

// Preview says what an import does. It holds no secret.
type Preview struct {
	Format  *Format   `json:"format"`
	Servers []Planned `json:"servers"`
	Skipped []Skip    `json:"skipped"`
	Inputs  []*Input  `json:"inputs"`
	Notes   []string  `json:"notes"`
	// Added counts the servers that are New.
	Added int `json:"added"`
}

// Status is what an import does with a server.
type Status string

// The statuses. A server that the document has already is never changed.
const (
	New       Status = "new"
	Unchanged Status = "unchanged"
	NameTaken Status = "name-taken"
)

// Planned is one server of a Preview.
type Planned struct {
	Name    string `json:"name"`
	Project string `json:"project,omitempty"`
	Status  Status `json:"status"`
	Enabled bool   `json:"enabled"`
	// Target is the command line or the URL. Both it and Entry are masked.
	Target string       `json:"target"`
	Entry  config.Entry `json:"entry"`
	// Reads are the references to variables, files and the secrets that were stored before.
	Reads []config.Reference `json:"reads,omitempty"`
	// Missing names the secrets that hold the server back until they are set.
	Missing []string `json:"missing,omitempty"`
	// Access says what the import writes about the server into the policy.
	Access []string `json:"access,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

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
	if e.Unconfined {
		add("Unconfined", "can read and change the console's key and rules")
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
	return strconv.FormatFloat(float64(ms)/second, 'f', -1, 64) + " s"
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
