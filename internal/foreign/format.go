package foreign

import (
	"path"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// Format is one program's way to write its settings.
type Format struct {
	ID    string `json:"id"`
	Label string `json:"label"`

	section    string
	read       func(*reading)
	references dialect
	// bareURL is what a url with no transport means. Empty tries both.
	bareURL config.Transport
	// timeout is what the key of that name limits. Empty leaves it out, as its unit is unknown.
	timeout string
	// unit is the timeout's, in milliseconds.
	unit float64
	// exact is set if * is an ordinary character in a list of tools.
	exact bool
}

const (
	connectKey = "connectionTimeoutMs"
	requestKey = "requestTimeoutMs"
	second     = 1000
)

// The formats that other code tells apart.
const (
	OpenClaw = "openclaw"
	Common   = "mcpServers"
	goClaw   = "goclaw"
	own      = "console"
	gemini   = "gemini"
	vsCode   = "vscode"
)

// Formats lists what can be read.
var Formats = []*Format{
	{ID: OpenClaw, Label: "OpenClaw", section: "mcp.servers", read: readClaw, references: upperCase, bareURL: config.SSE, timeout: requestKey, unit: second},
	{ID: "netclaw", Label: "Netclaw", section: "McpServers", read: readNetclaw, references: literal, exact: true},
	{ID: goClaw, Label: "GoClaw", section: "mcp.servers", read: readClaw, bareURL: config.StreamableHTTP, exact: true},
	{ID: "mcp-config", Label: "mcp-config.yaml", section: "mcpServers", read: readCommon, timeout: connectKey, unit: 1},
	{ID: "claude-desktop", Label: "Claude Desktop", section: "mcpServers", read: readCommon, references: literal},
	{ID: "claude-code", Label: "Claude Code", section: "mcpServers", read: readCommon, timeout: requestKey, unit: 1},
	{ID: "cursor", Label: "Cursor", section: "mcpServers", read: readCommon},
	{ID: vsCode, Label: "VS Code", section: "servers", read: readVSCode},
	{ID: "codex", Label: "Codex", section: "mcp_servers", read: readCodex, references: literal, bareURL: config.StreamableHTTP, exact: true},
	{ID: gemini, Label: "Gemini CLI", section: "mcpServers", read: readCommon, references: unbraced, bareURL: config.SSE, timeout: requestKey, unit: 1, exact: true},
	{ID: "windsurf", Label: "Windsurf", section: "mcpServers", read: readCommon},
	{ID: "zed", Label: "Zed", section: "context_servers", read: readZed, references: literal},
	{ID: "opencode", Label: "opencode", section: "mcp", read: readOpencode, references: bracesOnly},
	{ID: own, Label: "MCP Console", section: "mcp.servers", read: readClaw},
	{ID: Common, Label: "mcpServers JSON", section: "mcpServers", read: readCommon},
}

// FormatIDs lists the values that File.Format takes.
func FormatIDs() (ids []string) {
	for _, f := range Formats {
		ids = append(ids, f.ID)
	}
	return ids
}

func formatOf(file File, root *json5.Node) (*Format, error) {
	id := file.Format
	if id == "" {
		id = detect(file, root)
	}
	i := slices.IndexFunc(Formats, func(f *Format) bool { return strings.EqualFold(f.ID, id) })
	if i < 0 {
		return nil, fault.Field("format", "the format must be one of %s", strings.Join(FormatIDs(), ", "))
	}
	return Formats[i], nil
}

// detect goes by the section that holds the servers, then by the file's name and
// by telltale keys. Formats that share a section share their reader's access
// rules too, so a wrong guess among them loses none.
func detect(file File, root *json5.Node) string {
	name := strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))
	switch mcp := root.Get("mcp"); {
	case syntaxOf(file) == tomlSyntax:
		return "codex"
	case root.Get("McpServers") != nil, anyHas(root.Get("mcpServers"), "Command", "Url"):
		return "netclaw"
	case root.Get("context_servers") != nil:
		return "zed"
	case slices.ContainsFunc(children(mcp), isEntry), anyIs(mcp.Get("servers"), "type", "local", "remote"):
		return "opencode"
	case root.Get("mcpServers") != nil, root.Get("mcp_servers") != nil:
	case root.Get("servers") != nil:
		return vsCode
	case mcp.Get("servers") != nil:
		return detectClaw(name, file.Text, root)
	}
	if syntaxOf(file) == yamlSyntax {
		return "mcp-config"
	}
	return detectClient(name, root)
}

func detectClaw(name, text string, root *json5.Node) string {
	mcp, base := root.Get("mcp"), path.Base(name)
	switch {
	case has(root, "audiences"), anyHas(root.Get("roles"), "audience"), anyHas(root.Get("agents"), "servers"):
		return own
	case strings.Contains(base, OpenClaw):
		return OpenClaw
	case strings.Contains(base, goClaw):
		return goClaw
	case base == "console.json", strings.Contains(text, "${secret:"):
		return own
	case base == "settings.json", has(mcp, "inputs"), strings.Contains(text, "${input:"):
		return vsCode
	case has(mcp, "enabled", "connectTimeoutSeconds", "callTimeoutSeconds"), has(root, "roles"), anyHas(mcp.Get("servers"), "allowTools", "denyTools"):
		return goClaw
	}
	return OpenClaw
}

func detectClient(name string, root *json5.Node) string {
	servers, base := root.Get("mcpServers"), path.Base(name)
	switch {
	case strings.Contains(name, ".gemini/"), strings.Contains(base, gemini):
		return gemini
	case strings.Contains(base, "claude") && strings.Contains(base, "desktop"), has(root, "globalShortcut"):
		return "claude-desktop"
	case strings.Contains(name, ".cursor/"), strings.Contains(base, "cursor"):
		return "cursor"
	case strings.HasSuffix(base, ".mcp.json"), strings.Contains(base, "claude"), has(root, "projects"):
		return "claude-code"
	case strings.Contains(name, "windsurf"), anyHas(servers, "serverUrl"):
		return "windsurf"
	case base == "settings.json", anyHas(servers, "httpUrl", "trust"), has(root, "security", "selectedAuthType", "general", "ui"), has(root.Get("mcp"), "allowed", "excluded"):
		return gemini
	}
	return Common
}
