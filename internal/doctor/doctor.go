// Package doctor finds what is wrong with a configuration, and says how to mend
// it. It looks at files and at PATH, but starts nothing and uses no network.
package doctor

import (
	"crypto/sha256"
	"fmt"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// Level says whether something does not work, or only deserves a look.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Finding is one fault with its remedy.
type Finding struct {
	// ID stays the same for as long as the fault does.
	ID      string `json:"id"`
	Level   Level  `json:"level"`
	Code    string `json:"code"`
	Server  string `json:"server,omitempty"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	Fix     *Fix   `json:"fix,omitempty"`
}

// Fix is a change that cannot widen anyone's access. One of its three ways is set.
type Fix struct {
	Label string `json:"label"`
	// Entry changes the server's entry, and Text the document.
	Entry func(*config.Entry)          `json:"-"`
	Text  func([]byte) ([]byte, error) `json:"-"`
	// Seal names a field whose secrets move to the store.
	Seal string `json:"-"`
}

// Subject is what the doctor examines.
type Subject struct {
	Document *config.Document
	// Home is the console's home folder.
	Home string
	// Broken says why the file on disk is not Document.
	Broken  *config.Problem
	Servers []Server
	// Doubts are the rules that match nothing.
	Doubts []policy.Doubt
}

// Server is an entry with what is known about it.
type Server struct {
	*config.Server
	Prefix string
	// Resolved is nil if Unresolved says why.
	Resolved   *config.Resolved
	Unresolved error
	// Tools are its own names for them; none if it was never listed.
	Tools []string
	// Foreign is set if the entry is not the document's to change.
	Foreign bool
}

// New makes a finding. server is empty for one about the document as a whole.
func New(level Level, code, server, message, remedy string) Finding {
	sum := sha256.Sum256([]byte(code + "\x00" + server + "\x00" + message))
	return Finding{ID: fmt.Sprintf("%x", sum[:6]), Level: level, Code: code, Server: server, Message: message, Remedy: remedy}
}

type exam struct {
	Subject
	findings []Finding
}

// add returns the finding so that more can be set, before the next is added.
func (x *exam) add(level Level, code, server, remedy, format string, args ...any) *Finding {
	x.findings = append(x.findings, New(level, code, server, fmt.Sprintf(format, args...), remedy))
	return &x.findings[len(x.findings)-1]
}

// Examine returns the findings: none for a correct configuration.
func Examine(subject Subject) []Finding {
	x := &exam{Subject: subject}
	x.document()
	for _, s := range x.Servers {
		first := len(x.findings)
		x.entry(s)
		for i := first; i < len(x.findings); i++ {
			if !s.Entry.IsEnabled() && len(s.Problems) == 0 { // nothing fails while it is off
				x.findings[i].Level = Warning
			}
			if s.Foreign {
				x.findings[i].Fix, x.findings[i].Line = nil, 0
			}
		}
	}
	x.prefixes()
	x.rules()
	for i := 0; x.Broken != nil && i < len(x.findings); i++ {
		x.findings[i].Fix = nil
	}
	return x.findings
}

func (x *exam) document() {
	if p := x.Broken; p != nil {
		x.add(Error, "broken-document", "", "Correct it under Settings → Config, or in an editor. The last good revision stays in force until then.",
			"the document cannot be used: %s", p.Message).Line = p.Line
	}
	for _, p := range x.Document.Warnings {
		if p.Missing == "" { // rules reports those, with what was meant
			x.problem(Warning, "", p)
		}
	}
	for _, field := range (&config.Entry{Env: x.Document.Env}).Credentials() {
		x.add(Warning, "literal-secret", "", "Store it under Settings → Secrets, and write ${secret:NAME} in its place.",
			"%s holds a secret in plain text", field)
	}
}
