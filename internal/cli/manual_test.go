package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mcpconsole/internal/config"
)

var (
	fenced    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	link      = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN_ -]`)
	// invocation captures the arguments, up to a comment, a pipe or a redirection.
	invocation = regexp.MustCompile(`(?m)(?:^ *(?:\w+=(?:\$\(.*?\)|\S*) +)*|\| )(?:console|sudo mcp-console) (.*?)(?: +[#|<>] .*)?$`)
)

// manual returns the pages by path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// checkCommands returns how many command lines the script has. One that is only mentioned may lack arguments.
func checkCommands(t *testing.T, where, script string, mentioned bool) int {
	found := invocation.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1)
	for _, match := range found {
		line := match[1]
		if mentioned {
			line = regexp.MustCompile(`(?:COMMAND|…|\[).*|\|\S*`).ReplaceAllString(line, "")
		}
		words, err := config.SplitCommand(line)
		if err == nil {
			err = parseCommand(words, mentioned)
		}
		if err != nil {
			t.Errorf("%s: console %s: %v", where, match[1], err)
		}
	}
	return len(found)
}

func parseCommand(words []string, mentioned bool) error {
	root := (&app{}).rootCommand()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(words)
	if err != nil {
		return err
	}
	if err = command.ParseFlags(rest); err != nil {
		if mentioned && strings.HasPrefix(err.Error(), "flag needs an argument") {
			return nil
		}
		return err
	} else if mentioned && !command.HasSubCommands() {
		return nil
	}
	return command.ValidateArgs(command.Flags().Args())
}

func TestCommandsInTheManualParse(t *testing.T) {
	count := 0
	for path, page := range manual(t) {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			if block[1] == "sh" {
				count += checkCommands(t, path, block[2], false)
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			count += checkCommands(t, path, strings.ReplaceAll(span[1], "\n", " "), true)
		}
	}
	if count < 100 {
		t.Fatalf("only %d command lines were found", count)
	}
}

func TestExamplesInTheHelpParse(t *testing.T) {
	for open := []*cobra.Command{(&app{}).rootCommand()}; len(open) > 0; open = append(open[1:], open[0].Commands()...) {
		checkCommands(t, open[0].CommandPath()+" --help", open[0].Example, false)
	}
}

func TestLinksInTheManualResolve(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		if name, isTopic := strings.CutPrefix(path, "../../docs/"); isTopic && !strings.Contains(pages["../../README.md"], "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), isAnchor) {
				t.Errorf("%s: the link to %s leads nowhere", path, match[1])
			}
		}
	}
}

// An example is a whole document, or the oauth key of an entry.
func TestDocumentsInTheManualLoad(t *testing.T) {
	for path, page := range manual(t) {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			text := block[2]
			if block[1] != "json5" {
				continue
			} else if strings.HasPrefix(text, "oauth:") {
				text = `{mcp: {servers: {example: {url: "https://mcp.example.com/mcp",` + text + "}}}}"
			}
			doc, err := config.Parse([]byte(text))
			if err != nil {
				t.Errorf("%s: %v in\n%s", path, err, text)
				continue
			}
			problems := slices.DeleteFunc(doc.Warnings, func(p config.Problem) bool { return !p.Unknown }) // a rule may name a server from another example
			for _, server := range doc.Servers {
				problems = slices.Concat(problems, server.Problems, server.Warnings)
			}
			if len(problems) > 0 {
				t.Errorf("%s: %v in\n%s", path, problems, text)
			}
		}
	}
}
