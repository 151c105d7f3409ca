package foreign

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// A dialect is a way to refer to values from outside the file.
type dialect int

const (
	braced     dialect = iota // ${VAR}, and the editors' ${env:VAR}, ${input:ID} and ${workspaceFolder}
	upperCase                 // ${VAR} in capitals only
	unbraced                  // $VAR too, in capitals, as a password may hold a $
	bracesOnly                // {env:VAR} and {file:PATH}
	literal                   // none
)

var (
	bracedReference   = regexp.MustCompile(`\$?\$\{([^{}]+)\}`)
	unbracedReference = regexp.MustCompile(`\$([A-Z_][A-Z\d_]*)\b`)
	bracesReference   = regexp.MustCompile(`\{(env|file):([^{}]+)\}`)
	inputReference    = regexp.MustCompile(`\$?\$\{input:([^{}]+)\}`)
	lowerCaseName     = regexp.MustCompile(`^\w*[a-z]\w*$`)
)

// replaceReferences rewrites the inside of each match that is not escaped.
func replaceReferences(pattern *regexp.Regexp, text string, replace func(inside string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(whole string) string {
		if strings.HasPrefix(whole, "$$") {
			return whole
		}
		return replace(pattern.FindStringSubmatch(whole)[1])
	})
}

// translate turns a string's references into the console's.
func (r *reading) translate(s *Server, text string) string {
	switch r.Format.references {
	case literal:
		if strings.Contains(text, "${") {
			s.note("%s does not fill in ${…}, so it stays text, written $${…}.", r.Format.Label)
		}
		return config.Escape(text)
	case bracesOnly:
		return bracesReference.ReplaceAllStringFunc(config.Escape(text), func(whole string) string {
			m := bracesReference.FindStringSubmatch(whole)
			if m[1] == "env" {
				return "${" + m[2] + "}"
			} else if filepath.IsAbs(r.file.Name) && !filepath.IsAbs(m[2]) && !strings.HasPrefix(m[2], "~") {
				m[2] = filepath.Join(filepath.Dir(r.file.Name), m[2])
			}
			return "${file:" + m[2] + "}"
		})
	case unbraced:
		text = unbracedReference.ReplaceAllString(text, "$${$1}")
	}
	return replaceReferences(bracedReference, text, func(inside string) string { return r.reference(s, inside) })
}

func (r *reading) reference(s *Server, inside string) string {
	project := cmp.Or(s.Project, r.file.Project)
	variable, _, _ := strings.Cut(inside, ":-")
	switch kind, name, _ := strings.Cut(inside, ":"); {
	case r.Format.references == upperCase && lowerCaseName.MatchString(variable):
		return "$${" + inside + "}"
	case r.variables[variable] != "": // the process's own variable still comes first
		return "${" + variable + ":-" + r.definition(variable) + "}"
	case kind == "env" && name != "":
		return "${" + name + "}"
	case kind == "input":
		return r.ask(Input{ID: name, Description: "The input " + name, Secret: true})
	case kind == "config", kind == "command":
		return r.ask(Input{ID: name, Description: "What the editor puts in place of ${" + inside + "}", Secret: true})
	case inside == "userHome":
		return "${HOME:-${USERPROFILE}}"
	case inside == "/", inside == "pathSeparator":
		return string(filepath.Separator)
	case inside == "workspaceFolderBasename" && project != "":
		return config.Escape(filepath.Base(project))
	case kind == "workspaceFolder", inside == "workspaceRoot", inside == "workspaceFolderBasename":
		if project != "" && name == "" {
			return config.Escape(project)
		}
		return r.ask(Input{ID: inside, Description: "The project folder that ${" + inside + "} stands for"})
	}
	return "${" + inside + "}"
}

// definition stands for a variable that the file defines, whose value may be a secret.
func (r *reading) definition(name string) string {
	value := r.variables[name]
	if value == bracedReference.FindString(value) {
		return value
	}
	return r.ask(Input{ID: name, Secret: true, known: true, value: value})
}

// ask returns the text that stands for an input. The first description of an ID holds.
func (r *reading) ask(input Input) string {
	input.ID = strings.NewReplacer("{", "", "}", "", ":", "-", "=", "-").Replace(input.ID)
	if r.input(input.ID) == nil {
		r.Inputs = append(r.Inputs, &input)
	}
	return "${input:" + input.ID + "}"
}

func (s *Source) input(id string) *Input {
	i := slices.IndexFunc(s.Inputs, func(input *Input) bool { return input.ID == id })
	if i < 0 {
		return nil
	}
	return s.Inputs[i]
}
