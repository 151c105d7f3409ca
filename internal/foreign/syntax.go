package foreign

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/plain"
)

// MaxBytes bounds a file.
const MaxBytes = 10 << 20

type syntax int

const (
	noSyntax syntax = iota
	jsonSyntax
	// membersSyntax is JSON without its outer braces, as READMEs show it.
	membersSyntax
	tomlSyntax
	yamlSyntax
)

var (
	errTooLarge = fault.New(fault.Limit, "the text is over the limit of %d MB", MaxBytes>>20)

	codeFence   = regexp.MustCompile("(?ms)^[ \t]*```(?:[\\w-]*[ \t]*\n)?(.*?)(?:```|\\z)")
	leadComment = regexp.MustCompile(`^(?s:\s*(?://[^\n]*|/\*.*?\*/))*\s*`)
	leadKey     = regexp.MustCompile(`^("[^"\n]*"|'[^'\n]*'|\w+)\s*:\s*[\[{"']`)
	tomlSection = regexp.MustCompile(`(?m)^\s*(\[\s*mcp_servers|mcp_servers\s*[.=])`)
	yamlSection = regexp.MustCompile(`(?m)^(mcpServers|mcp_servers|servers|mcp):[ \t]*(#.*)?$`)
	// windowsPath matches a quoted path whose backslashes were not doubled.
	windowsPath = regexp.MustCompile(`"(?:[\w-]+=)?[A-Za-z]:\\(?:[^\\/"\n][^"\n]*)?"`)
	backslashes = regexp.MustCompile(`\\\\?`)
	// Copying from a web page brings no-break spaces along.
	spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\u00A0", " ")
)

// NewFile makes a File of bytes, which are UTF-8 unless a byte-order mark says otherwise.
func NewFile(name string, data []byte) (File, error) {
	if len(data) > MaxBytes {
		return File{}, errTooLarge
	}
	text, err := plain.Decode(data)
	if err != nil {
		return File{}, fault.New(fault.Invalid, "%w", err)
	}
	return File{Name: name, Text: text}, nil
}

// tidy leaves what is inside a Markdown code fence, on the lines where it stood.
func tidy(text string) string {
	text = spacing.Replace(text)
	if m := codeFence.FindStringSubmatchIndex(text); m != nil && !yamlSection.MatchString(text[:m[0]]) && !tomlSection.MatchString(text[:m[0]]) {
		return strings.Repeat("\n", strings.Count(text[:m[2]], "\n")) + text[m[2]:m[3]]
	}
	return text
}

func syntaxOf(file File) syntax {
	text := tidy(file.Text)
	body := text[len(leadComment.FindString(text)):]
	switch extension := strings.ToLower(path.Ext(file.Name)); {
	case extension == ".yaml", extension == ".yml":
		return yamlSyntax
	case strings.HasPrefix(body, "{"):
		return jsonSyntax
	case extension == ".toml", tomlSection.MatchString(text):
		return tomlSyntax
	case yamlSection.MatchString(text):
		return yamlSyntax
	case strings.HasPrefix(body, "["):
		return jsonSyntax
	case leadKey.MatchString(body):
		return membersSyntax
	}
	return noSyntax
}

func parse(file File) (root *json5.Node, err error) {
	if len(file.Text) > MaxBytes {
		return nil, errTooLarge
	}
	text := windowsPath.ReplaceAllStringFunc(tidy(file.Text), func(quoted string) string {
		return backslashes.ReplaceAllLiteralString(quoted, `\\`)
	})
	if strings.TrimSpace(text) == "" {
		return nil, fault.New(fault.Invalid, "the text is empty")
	}
	switch syntaxOf(file) {
	case tomlSyntax:
		root, err = parseTOML(text)
	case yamlSyntax:
		root, err = config.ParseYAML([]byte(text))
	case membersSyntax:
		root, err = json5.Parse([]byte("{" + text + "\n}"))
	default:
		root, err = json5.Parse([]byte(text))
	}
	if err == nil && root.Kind != json5.Object {
		err = &config.Problem{Line: root.Line, Column: root.Column, Message: "expected an object, with a name for each server"}
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w", err)
	}
	return root, nil
}

// parseTOML gives the servers alone, sorted by name and without their lines.
func parseTOML(text string) (*json5.Node, error) {
	var settings map[string]any
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		problem := &config.Problem{Message: strings.TrimPrefix(err.Error(), "toml: ")}
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			problem.Line, problem.Column = placed.Position()
		}
		return nil, problem
	}
	var root json5.Node
	if root.Put([]string{"mcp_servers"}, cmp.Or(settings["mcp_servers"], settings["mcpServers"])) != nil {
		return nil, &config.Problem{Message: "mcp_servers holds a number that is not finite, or nests too deeply"}
	}
	eachNode(&root, func(n *json5.Node) { n.Line, n.Column = 0, 0 })
	return &root, nil
}

func eachNode(n *json5.Node, visit func(*json5.Node)) {
	visit(n)
	for _, child := range n.Children {
		eachNode(child, visit)
	}
}
