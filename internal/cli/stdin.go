package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
)

// fromStdin stands for a value that is to be read from stdin.
const fromStdin = "-"

// orStdin returns an argument, or if it is "-", all of stdin less its final line breaks.
func (a *app) orStdin(argument string) (string, error) {
	if argument != fromStdin {
		return argument, nil
	} else if a.stdinRead {
		return "", fault.New(fault.Invalid, "Only one value can come from stdin. Store the others with `console secrets set`, and give ${secret:NAME}.")
	}
	a.stdinRead = true
	return readValue("stdin", a.Stdin)
}

// readValue returns all of a text, less its final line breaks.
func readValue(name string, from io.Reader) (string, error) {
	data, err := io.ReadAll(from)
	if err != nil {
		return "", err
	}
	text, err := plain.Decode(data)
	if err != nil {
		return "", fault.New(fault.Invalid, "%s: %w", name, err)
	}
	return strings.TrimRight(text, "\r\n"), nil
}

// readCredential reads a file that holds a token or a password.
func readCredential(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	value, err := readValue(path, file)
	if err == nil && strings.TrimSpace(value) == "" {
		err = fault.New(fault.Invalid, "%s is empty", path)
	}
	return value, err
}

// readSecret reads stdin. At a terminal it asks, and does not echo.
func (a *app) readSecret(label string) (value string, err error) {
	if file, ok := a.Stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintf(a.Stderr, "%s: ", label)
		value, err = readUnseen(file)
		fmt.Fprintln(a.Stderr)
	} else {
		value, err = a.orStdin(fromStdin)
	}
	if err == nil && value == "" {
		err = fault.New(fault.Invalid, "%s was expected on stdin, which was empty.", label)
	}
	return value, err
}

// readUnseen uses raw mode, in which Ctrl-C ends the read and the echo is restored.
func readUnseen(terminal *os.File) (string, error) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }()
	return term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{terminal, io.Discard}, "").ReadPassword("")
}

// fillFromStdin reads the env value, header value or client secret that is given as "-".
func (a *app) fillFromStdin(e *config.Entry) (err error) {
	fill := func(label, value string) string {
		if err != nil || value != fromStdin && value != "Bearer "+fromStdin {
			return value
		}
		var secret string
		secret, err = a.readSecret(label)
		return strings.TrimSuffix(value, fromStdin) + config.Escape(secret)
	}
	for _, values := range []map[string]string{e.Env, e.Headers} {
		for name, value := range values {
			values[name] = fill(name, value)
		}
	}
	e.OAuth.ClientSecret = fill("The client secret", e.OAuth.ClientSecret)
	return err
}
