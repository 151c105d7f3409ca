package foreign

import (
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

func TestPasteShapes(t *testing.T) {
	local := config.Entry{Command: "npx", Transport: config.Stdio, Args: []string{"-y", "wiki-mcp"}, Env: map[string]string{"K": "a b"}}
	remote := config.Entry{URL: "https://mcp.wiki.test/mcp", Transport: config.StreamableHTTP, Headers: map[string]string{"X": "${KEY}"}}
	const entry = `{"command": "npx", "args": ["-y", "wiki-mcp"], "env": {"K": "a b"}}`
	for text, want := range map[string]config.Entry{
		" https://mcp.wiki.test/mcp?a=1&b=2\n":                                     {URL: "https://mcp.wiki.test/mcp?a=1&b=2"},
		"$ K='a b' npx \\\r\n  -y wiki-mcp # latest":                               local,
		"```sh\nenv K=a\\ b npx -y wiki-mcp\n```":                                  local,
		`claude mcp add wiki -e K="a b" -- npx -y wiki-mcp`:                        local,
		"claude mcp add-json wiki '" + entry + "'":                                 local,
		`claude mcp add -t http wiki https://mcp.wiki.test/mcp --header "X: $KEY"`: remote,
		entry:                                   local,
		`{"wiki": ` + entry + `}`:               local,
		`"wiki": ` + entry + `,`:                local,
		`"mcpServers": {"wiki": ` + entry + `}`: local,
		`{"inputs": [], "servers": {wiki: ` + entry + `}}`:                                             local,
		"Add this:\n```json\n// settings\n{mcp: {servers: {wiki: " + entry + "}}}\n```\nThen restart.": local,
		`"C:\Program Files\wiki.exe" D:\data\ \\nas\share`:                                             {Command: `C:\Program Files\wiki.exe`, Transport: config.Stdio, Args: []string{`D:\data\`, `\\nas\share`}},
	} {
		got, err := ParsePaste(text)
		equal(t, err, nil)
		equal(t, got.Drafts, []config.Draft{{Name: "wiki", Entry: want}})
	}
}

func TestSuggestedNames(t *testing.T) {
	for text, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-everything":             "everything",
		"npx @playwright/mcp@latest":                                 "playwright",
		"uvx mcp-server-git==1.2 --repository /srv":                  "git",
		"docker run -i --rm -e TOKEN ghcr.io/acme/ledger-mcp-server": "ledger",
		"node /opt/weather/dist/index.js":                            "weather",
		"npx mcp-remote https://mcp.linear.app/sse":                  "linear",
		"https://mcp.notion.com/mcp":                                 "notion",
		"http://127.0.0.1:3001/mcp":                                  "local-3001",
	} {
		pasted, err := ParsePaste(text)
		equal(t, err, nil)
		equal(t, pasted.Drafts[0].Name, want)
	}
}

func TestPasteRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "give a URL",
		"cd app && node x.js":                "not run by a shell",
		"run $(cat key)":                     "not run by a shell",
		"run <your key>":                     "placeholder",
		"run 'open":                          "never closed",
		"npm install\nnpm start":             "more than one command",
		"mcp.wiki.test/mcp":                  "https://",
		"ws://wiki.test":                     "http://",
		`{"theme": "dark"}`:                  "holds no server",
		`{"a": {"command": "x"`:              "line 1",
		`{a: {command: "x", tolFilter: {}}}`: "did you mean",
	} {
		_, err := ParsePaste(text)
		mentions(t, err, want)
		equal(t, fault.Is(err, fault.Invalid), true)
	}
}

func TestPasteWarnsOfForeignReferences(t *testing.T) {
	pasted, err := ParsePaste(`{servers: {a: {command: "x", env: {K: "${input:key}"}}, b: {url: "https://b.test"}}}`)
	equal(t, err, nil)
	equal(t, len(pasted.Drafts), 2)
	mentions(t, pasted.Drafts[0].Warnings, "${input:key}")
}

func TestPasteSaysWhatItLeavesUnread(t *testing.T) {
	pasted, err := ParsePaste(`{context_servers: {a: {command: "x"}}, mcpServers: {b: {command: "y"}}}`)
	equal(t, err, nil)
	equal(t, len(pasted.Drafts), 1)
	mentions(t, pasted.Drafts[0].Warnings, `also has servers under the key "mcpServers"`)
}

func FuzzPaste(f *testing.F) {
	for seed := range strings.SplitSeq(`K=v npx "a b" \c|claude mcp add -e A=b x -- y|"a": {url: "http://a.test"}|https://u:p@a.test/?key=1`, "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pasted, _ := ParsePaste(text)
		for _, d := range pasted.Drafts {
			if config.ValidName(d.Name) != nil || d.Entry.Validate() != nil {
				t.Fatalf("an invalid draft: %+v", d)
			}
		}
	})
}
