package doctor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/proc"
)

func (x *exam) entry(s Server) {
	namesakes := slices.DeleteFunc(slices.Clone(x.Document.Servers), func(other *config.Server) bool { return !strings.EqualFold(other.Name, s.Name) })
	if len(namesakes) > 1 {
		x.add(Error, "name-case", s.Name, "Rename or remove one of them.",
			"The names %q and %q differ only by case, so neither server starts", namesakes[0].Name, namesakes[1].Name)
		return
	}
	for _, p := range s.Problems {
		x.problem(Error, s.Name, p)
	}
	for _, p := range s.Warnings {
		if !slices.Contains(s.Entry.Warnings(), p.Message) {
			x.problem(Warning, s.Name, p)
		}
	}
	if s.Resolved != nil {
		x.files(s)
	} else if len(s.Problems) == 0 {
		x.add(Error, "unresolved-reference", s.Name,
			"Set the variable in the console's own environment, store the secret under Settings → Secrets, or correct the reference.", "%v", s.Unresolved)
	}
	for _, concern := range s.Entry.Concerns() {
		x.concern(s.Name, concern)
	}
	for _, field := range s.Entry.Credentials() {
		if !s.Foreign {
			x.add(Warning, "literal-secret", s.Name, "Keep it in the encrypted store, or refer to a variable as ${NAME}.",
				"%s holds a secret in plain text", field).Fix = &Fix{Label: "Move to the store", Seal: field}
		}
	}
	x.provenance(s)
	x.filter(s)
}

// problem reports what the document's reader found.
func (x *exam) problem(level Level, server string, p config.Problem) {
	code, remedy := "invalid-setting", "Correct it under Settings → Config."
	if p.Meant != "" {
		code, remedy = "misspelt-key", "Rename the key to "+p.Meant+"."
	} else if p.Unknown {
		code, remedy = "unknown-key", "Remove the key, or correct its name."
	}
	f := x.add(level, code, server, remedy, "%s", p.Message)
	key := p.Path[strings.LastIndex(p.Path, ".")+1:]
	if f.Line = p.Line; p.Line > 0 && p.Meant != "" && config.Nearest(key, []string{p.Meant}) != "" {
		f.Fix = &Fix{Label: "Rename the key", Text: func(text []byte) ([]byte, error) { return config.Respell(text, p) }}
	}
}

func (x *exam) concern(server string, c config.Concern) {
	warn := func(code, remedy string) *Finding { return x.add(Warning, code, server, remedy, "%s", c.Message) }
	switch group, name, _ := strings.Cut(c.Field, "."); group {
	case "env":
		warn("dropped-env", "Remove it. If the server needs it, set it in a script that starts the server.").Fix =
			&Fix{Label: "Remove the variable", Entry: func(e *config.Entry) { delete(e.Env, name) }}
	case "headers":
		warn("ignored-header", "Remove the header, or remove auth to have it sent.").Fix =
			&Fix{Label: "Remove the header", Entry: func(e *config.Entry) { delete(e.Headers, name) }}
	case "sslVerify":
		warn("tls-off", "Turn the checks on. If the server uses a private CA, give its certificate as caCert.").Fix =
			&Fix{Label: "Turn checks on", Entry: func(e *config.Entry) { e.SSLVerify = nil }}
	default:
		warn("doubtful-setting", "Edit the server's entry.")
	}
}

// files looks where the console would when it connects.
func (x *exam) files(s Server) {
	e := s.Resolved
	if e.Transport != config.Stdio {
		for _, file := range [][2]string{{"caCert", e.CACert}, {"clientCert", e.ClientCert}, {"clientKey", e.ClientKey}} {
			if info, err := os.Stat(file[1]); file[1] != "" && (err != nil || info.IsDir()) {
				x.add(Error, "missing-certificate", s.Name, "Give the absolute path of the PEM file.", "The %s file %s does not exist", file[0], file[1])
			}
		}
		return
	}
	if info, err := os.Stat(e.Cwd); e.Cwd != "" && (err != nil || !info.IsDir()) {
		x.add(Error, "missing-cwd", s.Name, "Create the folder, or correct cwd.", "The working directory (cwd) %s does not exist", e.Cwd)
	}
	if path, err := proc.Look(e.Command, e.Env, e.Cwd); err == nil {
		x.confinement(s, path)
	} else {
		message := fmt.Sprint("The command cannot be run: ", err)
		missing, notFound := errors.AsType[*proc.NotFoundError](err)
		if notFound {
			message = fmt.Sprintf("The command %q was not found in PATH\nPATH searched: %s", missing.Command, missing.Path)
		}
		f := x.add(Error, "missing-command", s.Name, "Install it, or give its absolute path.", "%s", message)
		if notFound && missing.Elsewhere != "" {
			f.Remedy = "It is installed outside the console's PATH. Use " + missing.Elsewhere + " as the command."
			f.Fix = &Fix{Label: "Use that path", Entry: func(e *config.Entry) { e.Command = missing.Elsewhere }}
		}
	}
}

func (x *exam) confinement(s Server, path string) {
	given := proc.Holder(x.Home, &s.Resolved.Entry)
	if given == "" {
		return
	}
	_, err := proc.Confine(x.Home, path, &s.Resolved.Entry)
	if exposed, held := errors.AsType[*proc.ExposedError](err); held {
		x.add(Error, "home-in-reach", s.Name, proc.RemedyExposed, "%v\n%s", err, exposed.Detail)
	} else if s.Resolved.Unconfined {
		x.add(Warning, "home-in-reach", s.Name, "Give it a narrower folder, or remove unconfined.",
			"It runs unconfined and is given %s, which holds the console's home folder: its tools may be able to read the key and rewrite the rules", given)
	}
}
