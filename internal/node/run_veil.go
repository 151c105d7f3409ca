package node

import (
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/upstream"
)

const (
	remedyOnNode = "Correct the server's entry on the node, whose own output says more."
	remedyOAuth  = "Add this server to the console itself, which can sign in with OAuth, or give it a token in its headers on the node."
)

// plainWord is too common in any text to give an entry away, such as "server" or "--verbose".
var plainWord = regexp.MustCompile(`^-{0,2}[a-z]{1,11}$`)

// veil keeps how a server is reached out of the statuses and log lines that
// leave the node. Its credentials are already out of those.
type veil struct {
	values *redact.Set
	// short are the phrases that hold values too short to be looked for alone.
	short *strings.Replacer
}

func newVeil(spec *config.Resolved) veil {
	v := veil{&redact.Set{}, strings.NewReplacer()}
	if spec == nil {
		return v
	}
	values := slices.Concat(spec.Args, slices.Collect(maps.Values(spec.Env)), slices.Collect(maps.Values(spec.Headers)),
		[]string{spec.Command, spec.Cwd, spec.URL, spec.CACert, spec.ClientCert, spec.ClientKey, os.Getenv("PATH")})
	if u, err := url.Parse(spec.URL); err == nil && u.Host != "" {
		values = append(values, u.Host, u.Hostname(), u.Path)
		v.short = strings.NewReplacer(" of "+u.Hostname()+" ", " of "+redact.Marker+" ", " to "+u.Host+":", " to "+redact.Marker+":")
	} else {
		v.short = strings.NewReplacer("command "+strconv.Quote(spec.Command), "command", "(cwd) "+spec.Cwd+" ", "(cwd) ")
	}
	v.values.Add(slices.DeleteFunc(values, plainWord.MatchString)...)
	return v
}

func (v veil) text(text string) string { return v.values.Text(v.short.Replace(text)) }

func (v veil) status(s upstream.Status) upstream.Status {
	switch {
	case s.State == upstream.AwaitingAuth:
		s.Detail, s.Remedy = "", remedyOAuth
	case s.Action == upstream.ActionEdit:
		s.Detail, s.Remedy = "", remedyOnNode // these name paths that the entry does not
	}
	s.Reason, s.Detail, s.Remedy = v.text(s.Reason), v.text(s.Detail), v.text(s.Remedy)
	return s
}
