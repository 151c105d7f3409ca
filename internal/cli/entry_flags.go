package cli

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// entryFlags describe a server on the command line, with OpenClaw's and Netclaw's names.
type entryFlags struct {
	entry                   config.Entry
	env, headers            []string
	timeout, connectTimeout float64
	disabled, parallel      bool
	sslVerify, prefix       string
}

func (f *entryFlags) define(command *cobra.Command) {
	flags, e := command.Flags(), &f.entry
	flags.SortFlags = false
	flags.StringVar(&e.Command, "command", "", "executable of a stdio server")
	flags.StringArrayVar(&e.Args, "arg", nil, "one argument of the command; repeat for more")
	flags.StringArrayVar(&f.env, "env", nil, "KEY=value for the command; repeat for more")
	flags.StringVar(&e.Cwd, "cwd", "", "working directory of the command")
	flags.StringVar(&e.URL, "url", "", "URL of an HTTP server")
	flags.StringVar((*string)(&e.Transport), "transport", "", "streamable-http or sse (default: try both)")
	flags.StringArrayVar(&f.headers, "header", nil, "'Name: value' or Name=value; repeat for more")
	flags.BoolVar(&f.disabled, "disabled", false, "save it switched off")
	f.defineControls(command)
}

// controlKeys names the key behind each flag of defineControls.
var controlKeys = map[string]string{
	"ssl-verify": "sslVerify", "ca-cert": "caCert", "client-cert": "clientCert", "client-key": "clientKey", "auth": "auth",
	"client-id": "oauth.clientId", "client-secret": "oauth.clientSecret", "oauth-scope": "oauth.scope", "scope": "oauth.scope",
	"oauth-redirect-url": "oauth.redirectUrl", "oauth-client-metadata-url": "oauth.clientMetadataUrl",
	"include": "toolFilter.include", "exclude": "toolFilter.exclude", "approval": "approval", "sharing": "sharing", "start": "start",
	"pin": "pin", "repair-schemas": "repairSchemas", "log-payloads": "logPayloads", "unconfined": "unconfined",
}

// defineControls adds the flags that leave alone which server is reached.
func (f *entryFlags) defineControls(command *cobra.Command) {
	flags, e := command.Flags(), &f.entry
	flags.SortFlags = false
	flags.StringVar(&f.sslVerify, "ssl-verify", "", "false turns off the check of the server's certificate")
	flags.StringVar(&e.CACert, "ca-cert", "", "PEM file of a private CA to trust")
	flags.StringVar(&e.ClientCert, "client-cert", "", "PEM file of a TLS client certificate")
	flags.StringVar(&e.ClientKey, "client-key", "", "PEM file of its key")
	flags.StringVar(&e.Auth, "auth", "", "oauth, to sign in to the server")
	flags.StringVar(&e.OAuth.ClientID, "client-id", "", "id of a pre-registered OAuth client")
	flags.StringVar(&e.OAuth.ClientSecret, "client-secret", "", "its secret")
	flags.StringVar(&e.OAuth.Scope, "oauth-scope", "", "OAuth scopes, separated by spaces")
	flags.StringVar(&e.OAuth.Scope, "scope", "", "the same as --oauth-scope")
	flags.StringVar(&e.OAuth.RedirectURL, "oauth-redirect-url", "", "redirect URI, if the provider needs a particular one")
	flags.StringVar(&e.OAuth.ClientMetadataURL, "oauth-client-metadata-url", "", "URL of a client metadata document")
	flags.StringSliceVar(&e.ToolFilter.Include, "include", nil, "expose only these tools; * is a wildcard")
	flags.StringSliceVar(&e.ToolFilter.Exclude, "exclude", nil, "never expose these tools")
	flags.StringVar((*string)(&e.Approval), "approval", "", "allow, auto, ask, prompt or deny")
	flags.Float64Var(&f.timeout, "timeout", 0, "seconds that a request may take")
	flags.Float64Var(&f.connectTimeout, "connect-timeout", 0, "seconds that connecting may take")
	flags.BoolVar(&f.parallel, "parallel", false, "declare that calls may run together; --parallel=false queues them")
	flags.StringVar((*string)(&e.Sharing), "sharing", "", "who shares a connection: user, shared or session")
	flags.StringVar(&e.Start, "start", "", "on-demand starts the server at its first call")
	flags.StringVar(&f.prefix, "prefix", "", "prefix of its tools' names; empty leaves them bare")
	flags.BoolVar(&e.Pin, "pin", false, "hold new and changed tools until an admin accepts them")
	flags.BoolVar(&e.RepairSchemas, "repair-schemas", false, `give "type": "object" to input schemas that have no type`)
	flags.BoolVar(&e.LogPayloads, "log-payloads", false, "keep arguments and results in the call log")
	flags.BoolVar(&e.Unconfined, "unconfined", false, "let the command see the console's files, and use sudo")
}

// build returns the entry. target is what followed the name: a URL, or a command.
func (f *entryFlags) build(command *cobra.Command, target []string) (e config.Entry, err error) {
	e = f.entry
	switch {
	case len(target) > 0 && e.Command+e.URL != "":
		return e, fault.New(fault.Invalid, "Give the server once: after its name, or with --command or --url.")
	case len(target) == 1 && strings.Contains(target[0], "://"):
		e.URL = target[0]
	case len(target) == 1 && e.Cwd == "" && config.LacksScheme(target[0]) && !exists(target[0]):
		return e, config.ErrNoScheme
	case len(target) > 0:
		e.Command, e.Args = target[0], append(target[1:], e.Args...)
	}
	if e.Approval, err = config.ParseMode(string(e.Approval)); err != nil {
		return e, err
	}
	e.ToolFilter = config.ToolFilter{Include: trimmed(e.ToolFilter.Include), Exclude: trimmed(e.ToolFilter.Exclude)}
	if e.Env, err = pairs("env", f.env, "="); err != nil {
		return e, err
	}
	if e.Headers, err = pairs("header", f.headers, ":="); err != nil {
		return e, err
	}
	if e.RequestTimeoutMs, err = milliseconds(command, "timeout", f.timeout); err != nil {
		return e, err
	}
	if e.ConnectionTimeoutMs, err = milliseconds(command, "connect-timeout", f.connectTimeout); err != nil {
		return e, err
	}
	if f.sslVerify != "" {
		verify, err := strconv.ParseBool(f.sslVerify)
		if err != nil {
			return e, fault.New(fault.Invalid, "--ssl-verify takes true or false.")
		}
		e.SSLVerify = &verify
	}
	if f.disabled {
		e.Enabled = new(false)
	}
	if command.Flags().Changed("parallel") {
		e.Parallel = &f.parallel
	}
	if command.Flags().Changed("prefix") {
		e.Prefix = &f.prefix
	}
	anchorPaths(&e)
	return e, nil
}

// anchorPaths makes paths mean to the console what they meant in this shell.
func anchorPaths(e *config.Entry) {
	if isRemote() {
		return
	}
	paths := []*string{&e.Cwd, &e.CACert, &e.ClientCert, &e.ClientKey}
	relative := func(word string) bool {
		return strings.HasPrefix(filepath.ToSlash(word), "./") || strings.HasPrefix(filepath.ToSlash(word), "../") || word == "."
	}
	wholeLine := strings.Contains(e.Command, " ") && !exists(e.Command)
	if e.Cwd == "" && !wholeLine && strings.Contains(filepath.ToSlash(e.Command), "/") {
		paths = append(paths, &e.Command)
	}
	for i := range e.Args {
		if e.Cwd == "" && relative(e.Args[i]) {
			paths = append(paths, &e.Args[i])
		}
	}
	for _, path := range paths {
		if absolute, err := filepath.Abs(*path); err == nil && *path != "" && !strings.ContainsAny((*path)[:1], "~$") {
			*path = absolute
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// trimmed lets a list be typed with spaces after its commas.
func trimmed(names []string) []string {
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// pairs splits each item at the first of the separators.
func pairs(flag string, items []string, separators string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		i := strings.IndexAny(item, separators)
		if i <= 0 {
			// The item is not quoted: it may be a secret with no name.
			return nil, fault.New(fault.Invalid, "--%s takes a name, then %q, then the value.", flag, separators[:1])
		}
		if values[item[:i]] = item[i+1:]; item[i] == ':' {
			values[item[:i]] = strings.TrimSpace(item[i+1:])
		}
	}
	return values, nil
}

func milliseconds(command *cobra.Command, flag string, seconds float64) (int, error) {
	const week = 7 * 24 * 3600
	if inRange := seconds >= 0.001 && seconds <= week; command.Flags().Changed(flag) && !inRange {
		return 0, fault.New(fault.Invalid, "--%s takes a number of seconds, above zero.", flag)
	}
	return int(math.Round(seconds * 1000)), nil
}
