// Package skill reads folders of SKILL.md files: Markdown instructions below a
// YAML header that names and describes them.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/plain"
)

// Skill is one SKILL.md.
type Skill struct {
	// Name has only lower-case letters, digits, hyphens and underscores.
	Name        string
	Description string
	// Hint says what to give as arguments.
	Hint string
	// ForPeople is set if a model may not load the skill by itself.
	ForPeople bool
	Body      string
	Path      string
}

const (
	// maxName leaves room for "skill__" in a tool name of 64 characters.
	maxName = 57
	// maxDescription is in bytes, and holds the format's 1,024 characters in any script.
	maxDescription = 4096
)

var (
	layout    = regexp.MustCompile(`(?ms)\A(\s*)---[ \t]*\n(.*?)^---[ \t]*$(.*)`)
	notInName = regexp.MustCompile(`[^a-z0-9_]+`)
	// prose is a line of a key whose value is free text, written without quotes.
	prose = regexp.MustCompile(`(?m)^(description|argument-hint):[ \t]+([^\s"'|>].*(?:\n[ \t]+\S.*)*)`)
)

// Parse reads one file. A skill with no usable name is named after its folder.
func Parse(data []byte, folder string) (Skill, error) {
	text, err := plain.Decode(data)
	if err != nil {
		return Skill{}, err
	}
	parts := layout.FindStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if parts == nil {
		return Skill{}, errors.New("it must begin with a name and a description between two lines of ---")
	}
	// The lines before the header are kept, so that an error names the right one.
	// No-break spaces come with text that was copied from a web page.
	source := parts[1] + "\n" + quoteProse(strings.ReplaceAll(parts[2], "\u00a0", " "))
	header, err := config.ParseYAML([]byte(source))
	if err != nil {
		return Skill{}, fmt.Errorf("its header is not valid YAML: %w", err)
	}
	value := func(key string) string {
		if n := header.Get(key); n != nil && n.Kind != json5.Null {
			return n.Text
		}
		return ""
	}
	forPeople, err := strconv.ParseBool(cmp.Or(value("disable-model-invocation"), "false"))
	if n := header.Get("disable-model-invocation"); err != nil || n != nil && n.Kind >= json5.Array {
		return Skill{}, errors.New("its header's disable-model-invocation must be true or false")
	}
	s := Skill{
		Name: cmp.Or(slug(value("name")), slug(folder)), Description: plain.Line(value("description"), maxDescription),
		Hint: strings.TrimSpace(value("argument-hint")), ForPeople: forPeople, Body: strings.TrimSpace(parts[3]),
	}
	switch {
	case s.Name == "":
		return Skill{}, errors.New("its header needs a name with Latin letters or digits")
	case s.Description == "":
		return Skill{}, errors.New("its header needs a description, by which a model chooses it")
	case s.Body == "":
		return Skill{}, errors.New("it has no instructions below its header")
	}
	return s, nil
}

// quoteProse lets "Use when: a PR is open" and "[issue] [priority]" be the text
// that their authors meant. YAML would refuse both, and cut "room #12" short.
func quoteProse(header string) string {
	return prose.ReplaceAllStringFunc(header, func(line string) string {
		key, text, _ := strings.Cut(line, ":")
		return key + ": '" + strings.ReplaceAll(strings.TrimSpace(text), "'", "''") + "'"
	})
}

func slug(name string) string {
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	return name[:min(len(name), maxName)]
}

// Render returns the instructions with the caller's arguments in the place of
// $ARGUMENTS, or else at the end.
func (s *Skill) Render(arguments string) string {
	const placeholder = "$ARGUMENTS"
	if arguments == "" || strings.Contains(s.Body, placeholder) {
		return strings.ReplaceAll(s.Body, placeholder, arguments)
	}
	return s.Body + "\n\nArguments: " + arguments
}
