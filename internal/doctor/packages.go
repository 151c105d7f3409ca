package doctor

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	reference = "@modelcontextprotocol/server-"
	useVendor = "Use the vendor's own server, or one whose source you have read."
)

// retired holds the remedy for each package that its publisher has archived or deprecated.
var retired = map[string]string{
	reference + "github":       "Use GitHub's own server, at https://api.githubcopilot.com/mcp/.",
	reference + "brave-search": "Use @brave/brave-search-mcp-server.",
	reference + "puppeteer":    "Use @playwright/mcp.",
	reference + "postgres":     useVendor,
	reference + "gdrive":       useVendor,
	reference + "sqlite":       useVendor,
	"mcp-server-sqlite":        useVendor,
}

var (
	// impostors have official-sounding names, but are not from whom they seem.
	impostors = regexp.MustCompile(`^(@anthropic/mcp-.*|` + reference + `(sentry|google-drive)|mcp-server-postgres)$`)
	nameForm  = regexp.MustCompile(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:\[[^\]]*\])?([@=<>~!].*)?$`)
	exact     = regexp.MustCompile(`^(@v?\d+\.\d+\.\d+|==\d)[\w.+-]*$`)
	// takesValue lists the launchers' options whose value is not the package.
	takesValue = strings.Fields("--with --python -p --index --index-url --default-index --registry --cache --directory --env-file -c")
)

// fetched returns the package that a command downloads and runs, as written.
func fetched(words []string) (spec string, python bool) {
	launcher := strings.ToLower(path.Base(strings.ReplaceAll(words[0], `\`, "/")))
	launcher, args := strings.TrimSuffix(strings.TrimSuffix(launcher, ".exe"), ".cmd"), words[1:]
	switch line := launcher + " " + strings.Join(args, " "); {
	case strings.HasPrefix(line, "cmd /c ") && len(args) > 1:
		return fetched(args[1:])
	case strings.HasPrefix(line, "pnpm dlx "), strings.HasPrefix(line, "yarn dlx "), strings.HasPrefix(line, "pipx run "):
		args = args[1:]
	case launcher != "npx" && launcher != "bunx" && launcher != "uvx":
		return "", false
	}
	python = launcher == "uvx" || launcher == "pipx"
	for i := 0; i < len(args); i++ {
		switch flag, value, _ := strings.Cut(args[i], "="); {
		case !strings.HasPrefix(flag, "-"):
			return args[i], python
		case flag == "--from", flag == "--spec", flag == "--package", flag == "-p" && !python:
			if value != "" {
				return value, python
			}
		case value == "" && slices.Contains(takesValue, flag):
			i++
		}
	}
	return "", false
}

func (x *exam) provenance(s Server) {
	spec, python := fetched(append([]string{s.Entry.Command}, s.Entry.Args...))
	m := nameForm.FindStringSubmatch(spec)
	if m == nil {
		return
	}
	name, example := m[1], "@1.2.3"
	if python {
		example = "==1.2.3"
	}
	if remedy, gone := retired[name]; gone {
		x.add(Warning, "archived-package", s.Name, remedy, "%s is archived and deprecated, so it gets no security fixes", name)
	} else if impostors.MatchString(name) {
		x.add(Warning, "unofficial-package", s.Name, useVendor, "%s is not an official server, whatever its name suggests", name)
	}
	trusted := s.Entry.NamesCredential() || len(s.Entry.Credentials()) > 0 || s.Resolved != nil && len(s.Resolved.Credentials()) > 0
	if pinned := exact.MatchString(m[2]) || python && exact.MatchString(strings.Replace(m[2], "@", "==", 1)); trusted && !pinned {
		x.add(Warning, "unpinned-package", s.Name, "Pin a version that you have checked, in the form "+name+example+".",
			"%s is not pinned, so whatever is published next gets this server's credentials", name)
	}
}
