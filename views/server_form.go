package views

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
)

// ServerForm is the form that adds a server or edits one.
type ServerForm struct {
	Name    string
	Editing bool
	// Entry is masked if it was saved before.
	Entry config.Entry
	// RedirectURI is the console's own, for registering an OAuth client.
	RedirectURI string
}

// Review is what an admin must have seen before an entry is probed or saved.
type Review struct {
	// Target is the command line or the URL that gets what References read.
	Target     string
	References []config.Reference
	Warnings   []string
	// Mark comes back with the form, to show that this review was the one on the page.
	Mark string
}

// pair is one environment variable or header.
type pair struct{ name, value, store string }

// shown comes back with the form, so that only what was edited is saved.
func (f ServerForm) shown() string {
	text, _ := json.Marshal(f.Entry)
	return string(text)
}

func (f ServerForm) kind() string {
	if f.Entry.Command == "" && f.Entry.URL != "" {
		return "url"
	}
	return "command"
}

// limitsTools and tunesConnection say which folds of the form hold a setting, and so start open.
func (f ServerForm) limitsTools() bool {
	e := f.Entry
	return e.Instruction != "" || len(e.ToolFilter.Include)+len(e.ToolFilter.Exclude) > 0 || e.Approval != "" || e.Prefix != nil || e.Pin || e.LogPayloads
}

func (f ServerForm) tunesConnection() bool {
	e := f.Entry
	return string(e.Sharing)+e.Start+e.ProtocolVersion+e.CACert+e.ClientCert+e.ClientKey != "" ||
		e.ConnectionTimeoutMs+e.RequestTimeoutMs > 0 || e.Parallel != nil || e.SSLVerify != nil || e.RepairSchemas || e.Unconfined
}

func (f ServerForm) pairs(values map[string]string) (pairs []pair) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p := pair{name, values[name], "secret"}
		if f.Editing && !strings.Contains(p.value, "${") {
			p.store = "plain" // it stands in the document now
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func (f ServerForm) prefix() string {
	if f.Entry.Prefix == nil {
		return ""
	}
	return *f.Entry.Prefix
}

func secondsText(ms int) string {
	if ms == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(ms)/1000, 'f', -1, 64)
}

func boolText(value *bool) string {
	if value == nil {
		return ""
	}
	return strconv.FormatBool(*value)
}

func referenceSource(ref config.Reference) string {
	switch ref.Kind {
	case config.KindEnv:
		return "the console’s environment"
	case config.KindFile:
		return "a file on this machine"
	case config.KindSecret:
		return "the secret store"
	}
	return "nowhere that the console knows"
}

// pasteWarnings leaves out those about the entry itself, which its Review gives.
func pasteWarnings(draft config.Draft) []string {
	own := draft.Entry.Warnings()
	return slices.DeleteFunc(slices.Clone(draft.Warnings), func(warning string) bool { return slices.Contains(own, warning) })
}
