package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

const (
	agentFileName     = "mcp-config.yaml"
	maxAgentFileBytes = 64 << 10
	// markLength counts the hex digits that tie a server's name to its file.
	markLength = 8
)

// AgentFile is the content of an mcp-config.yaml.
type AgentFile struct {
	// Servers are named NAME@MARK, where the mark stands for the file. No
	// document server may have such a name, so nothing kept for one reaches the other.
	Servers  []*Server
	Warnings []Problem
}

// WrittenName returns a server's name as its author wrote it, and whether that was in an agent file.
func WrittenName(name string) (written string, fromFile bool) {
	at := len(name) - markLength - 1
	if at < 0 || name[at] != '@' || strings.Trim(name[at+1:], "0123456789abcdefABCDEF") != "" {
		return name, false
	}
	return name[:at], true
}

// AgentFilePaths lists where an agent's file is looked for, in order. Links are
// left unresolved, so that making one cannot borrow another file's acceptance.
func (d *Document) AgentFilePaths(home, name string) []string {
	agent := d.Policy.Agents[name]
	paths := []string{filepath.Join(cmp.Or(agent.Dir, filepath.Join("agents", name)), agentFileName)}
	if agent.Workspace != "" {
		paths = append(paths, filepath.Join(agent.Workspace, agentFileName))
	}
	// An agent that was limited to some servers is not widened by a file meant for all.
	if agent.Servers == nil || slices.Contains(agent.Servers, "*") {
		paths = append(paths, cmp.Or(d.FallbackFile, agentFileName))
	}
	for i, path := range paths {
		paths[i] = fromHome(home, path)
	}
	return paths
}

// fromHome anchors a path of the document.
func fromHome(home, path string) string {
	if path = expandTilde(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(home, path)
}

// ReadAgentFile returns the file's text. If it is absent, the error matches fs.ErrNotExist.
func ReadAgentFile(path string) ([]byte, error) { return ReadRegular(path, maxAgentFileBytes) }

var agentFileRoots = []string{"mcpServers", "mcp_servers"}

// ParseAgentFile reads the text of the file at path. As in the document, a bad
// entry is held, and any other mistake is a *Problem.
func ParseAgentFile(path string, text []byte) (*AgentFile, error) {
	root, err := ParseYAML(text)
	if err != nil {
		return nil, err
	}
	r, d := &reader{}, &Document{Limits: DefaultLimits(), byName: map[string]*Server{}}
	var section *json5.Node
	for _, n := range r.members(root, "the file") {
		switch {
		case slices.Contains(agentFileRoots, n.Key) && section != nil:
			r.fail(n, n.Key, "%s repeats %s; keep one of them", n.Key, section.Key)
		case slices.Contains(agentFileRoots, n.Key):
			section = n
		case Nearest(n.Key, []string{"mcpServers", "servers"}) != "":
			r.misspelt(n, n.Key, "mcpServers")
		case restrictsTools(n.Key), n.Key == "tools":
			r.fail(n, n.Key, "%s is not read here; put it in a server's entry, or in the agent's tools in the console's document", n.Key)
		case n.Key == "skills":
			r.warn(n, n.Key, "skills is not read here; put these folders in skills.paths in the console's document, or import this file")
		default:
			r.ignore(n, n.Key)
		}
	}
	if section == nil {
		r.fail(root, "", "the file has no mcpServers section")
	}
	for _, entry := range children(section) {
		if timeout := entry.Get("timeout"); timeout != nil && entry.Get("connectionTimeoutMs") == nil {
			timeout.Key = "connectionTimeoutMs" // in this format its unit is known
		}
	}
	if r.servers(section, "mcpServers", d); r.err() != nil {
		return nil, r.err()
	}
	mark := sha256.Sum256([]byte(path))
	for _, s := range d.Servers {
		s.Name += "@" + hex.EncodeToString(mark[:markLength/2])
	}
	return &AgentFile{Servers: d.Servers, Warnings: r.warnings}, nil
}
