// Package config reads, checks and edits the console's JSON5 document. Values
// that it returns are immutable, so they may be shared between goroutines.
package config

import (
	"fmt"
	"strings"
	"time"
)

// Document is one parsed revision of console.json.
type Document struct {
	Text []byte
	// Enabled is the mcp.enabled master switch.
	Enabled bool
	// ConnectTimeout and RequestTimeout apply to servers that set none.
	ConnectTimeout time.Duration
	RequestTimeout time.Duration
	// IdleTimeout closes an unused per-user or on-demand connection.
	IdleTimeout time.Duration
	// ApprovalTimeout is how long a held call waits for its answer.
	ApprovalTimeout time.Duration
	// onNodes names the nodes' servers for which each of the console's switches is set.
	onNodes map[NodeSwitch][]string
	// FallbackFile is the agent file of the agents that have none of their own.
	FallbackFile string
	Limits       Limits
	Model        Model
	// Env supplies ${VAR} values that the process environment lacks.
	Env map[string]string
	// Servers are in document order, held ones included.
	Servers  []*Server
	Policy   Policy
	Skills   Skills
	Warnings []Problem
	// Overrides are in force in the fields above, but not in Text.
	Overrides []Override

	// secrets are the places in Text that hold one.
	secrets func() []span
	written *Document
	byName  map[string]*Server // by lower-cased name
}

// Server returns the entry with that name in any case, or nil.
func (d *Document) Server(name string) *Server { return d.byName[strings.ToLower(name)] }

// Server is one entry under mcp.servers.
type Server struct {
	Name string
	// Entry is the source form: its references are not resolved.
	Entry Entry
	// Raw is the entry as JSON, with the keys that its author wrote and with
	// literal secrets masked.
	Raw []byte
	// Problems hold the server back. Warnings do not.
	Problems []Problem
	Warnings []Problem
}

// Problem is a mistake, or a doubt, at one place in the document.
type Problem struct {
	// Path is dotted, such as "mcp.servers.files.toolFilter".
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
	// Unknown marks a key that is not known, and Meant is the one it was probably meant to be.
	Unknown bool   `json:"-"`
	Meant   string `json:"-"`
	// Missing is the server that a rule names, and that the document lacks.
	Missing string `json:"-"`
}

func (p Problem) Error() string {
	if p.Line == 0 {
		return p.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", p.Line, p.Column, p.Message)
}

// Limits is the document's limits section, with defaults filled in.
type Limits struct {
	DocumentBytes   int `json:"documentBytes"`
	Servers         int `json:"servers"`
	ToolsPerServer  int `json:"toolsPerServer"`
	MessageBytes    int `json:"messageBytes"`
	Processes       int `json:"processes"`
	CallsPerSession int `json:"callsPerSession"`
	LogBytes        int `json:"logBytes"`
	CallLogDays     int `json:"callLogDays"`
}

// DefaultLimits apply where the document sets none.
func DefaultLimits() Limits {
	return Limits{
		DocumentBytes: 10 << 20, Servers: 1000, ToolsPerServer: 20000, MessageBytes: 64 << 20,
		Processes: 256, CallsPerSession: 256, LogBytes: 256 << 10, CallLogDays: 30,
	}
}
