package views

import (
	"encoding/json"
	"fmt"
)

// Connection is what a client needs to reach the console.
type Connection struct {
	// BaseURL is the console's address, and Program the path of its binary.
	BaseURL, Program, Token string
}

type snippet struct{ client, where, text string }

func (c Connection) endpoint() string { return c.BaseURL + "/mcp" }

func (c Connection) snippets() []snippet {
	url, bearer := quote(c.endpoint()), quote("Bearer "+c.Token)
	remote := func(members string) string {
		return fmt.Sprintf(`{"console": {%s, "headers": {"Authorization": %s}}}`, members, bearer)
	}
	return []snippet{
		{"Claude Code", "Run this in a terminal.",
			fmt.Sprintf(`claude mcp add --scope user --transport http console %s --header "Authorization: Bearer %s"`, url, c.Token)},
		{"Claude Desktop", "Add this to claude_desktop_config.json (Settings → Developer → Edit Config), then restart the app. On another computer, give the path of its own console binary.",
			layOut(`{"mcpServers": {"console": {"command": %s, "args": ["connect"], "env": {"CONSOLE_URL": %s, "CONSOLE_TOKEN": %s}}}}`,
				quote(c.Program), quote(c.BaseURL), quote(c.Token))},
		{"Cursor", "Add this to ~/.cursor/mcp.json.",
			layOut(`{"mcpServers": %s}`, remote(`"url": `+url))},
		{"VS Code", "Run “MCP: Open User Configuration”, and add this to the mcp.json that opens.",
			layOut(`{"servers": %s}`, remote(`"type": "http", "url": `+url))},
		{"Codex", "Add this to ~/.codex/config.toml.",
			fmt.Sprintf("[mcp_servers.console]\nurl = %s\nhttp_headers = { Authorization = %s }", url, bearer)},
		{"Gemini CLI", "Add this to ~/.gemini/settings.json.",
			layOut(`{"mcpServers": %s}`, remote(`"httpUrl": `+url))},
		{"OpenClaw", "Add this to ~/.openclaw/openclaw.json.",
			layOut(`{"mcp": {"servers": %s}}`, remote(`"url": `+url+`, "transport": "streamable-http"`))},
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// layOut indents JSON whose members must keep their order.
func layOut(format string, args ...any) string {
	text, _ := json.MarshalIndent(json.RawMessage(fmt.Sprintf(format, args...)), "", "  ")
	return string(text)
}
