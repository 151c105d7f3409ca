package config

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/internal/fault"
)

func TestPasteShapes(t *testing.T) {
	local := Entry{Command: "npx", Transport: Stdio, Args: []string{"-y", "wiki-mcp"}, Env: map[string]string{"K": "a b"}}
	remote := Entry{URL: "https://mcp.wiki.test/mcp", Transport: StreamableHTTP, Headers: map[string]string{"X": "${KEY}"}}
	const entry = `{"command": "npx", "args": ["-y", "wiki-mcp"], "env": {"K": "a b"}}`
	for text, want := range map[string]Entry{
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
		`"C:\Program Files\wiki.exe" D:\data\ \\nas\share`:                                             {Command: `C:\Program Files\wiki.exe`, Transport: Stdio, Args: []string{`D:\data\`, `\\nas\share`}},
	} {
		got, err := ParsePaste(text)
		equal(t, err, nil)
		equal(t, got, []Draft{{Name: "wiki", Entry: want}})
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
		drafts, err := ParsePaste(text)
		equal(t, err, nil)
		equal(t, drafts[0].Name, want)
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
	drafts, err := ParsePaste(`{servers: {a: {command: "x", env: {K: "${input:key}"}}, b: {url: "https://b.test"}}}`)
	equal(t, err, nil)
	equal(t, len(drafts), 2)
	mentions(t, drafts[0].Warnings, "${input:key}")
}

func TestCommandRoundTrip(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("C:\\'\" $a#\n|"))))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(word).Draw(t, "words")
		if got, err := SplitCommand(JoinCommand(words)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s gave %q (%v)", JoinCommand(words), got, err)
		}
	})
}

func FuzzPaste(f *testing.F) {
	for seed := range strings.SplitSeq(`K=v npx "a b" \c|claude mcp add -e A=b x -- y|"a": {url: "http://a.test"}|https://u:p@a.test/?key=1`, "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		drafts, _ := ParsePaste(text)
		for _, d := range drafts {
			if ValidName(d.Name) != nil || d.Entry.Validate() != nil {
				t.Fatalf("an invalid draft: %+v", d)
			}
		}
	})
}
