package node

import (
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
// It is safe for concurrent use.
type veil struct {
	values redact.Set
	// phrases maps those that hold a value too short to be looked for alone to what replaces them.
	phrases sync.Map
}

// cover adds an entry's values. Earlier ones stay, as the log outlasts an edit.
func (v *veil) cover(spec *config.Resolved) {
	values := slices.Concat(spec.Args, slices.Collect(maps.Values(spec.Env)), slices.Collect(maps.Values(spec.Headers)),
		[]string{spec.Command, spec.Cwd, spec.URL, spec.CACert, spec.ClientCert, spec.ClientKey, os.Getenv("PATH")})
	if u, err := url.Parse(spec.URL); err == nil && u.Host != "" {
		values = append(values, u.Host, u.Hostname(), u.Path)
		v.phrases.Store(" of "+u.Hostname()+" ", " of "+redact.Marker+" ")
		v.phrases.Store(" to "+u.Host+":", " to "+redact.Marker+":")
	} else {
		v.phrases.Store("command "+strconv.Quote(spec.Command), "command")
		v.phrases.Store("(cwd) "+spec.Cwd+" ", "(cwd) ")
	}
	v.values.Add(slices.DeleteFunc(values, plainWord.MatchString)...)
}

func (v *veil) text(text string) string {
	for phrase, without := range v.phrases.Range {
		text = strings.ReplaceAll(text, phrase.(string), without.(string))
	}
	return v.values.Text(text)
}

func (v *veil) status(s upstream.Status) upstream.Status {
	switch {
	case s.State == upstream.AwaitingAuth:
		s.Detail, s.Remedy = "", remedyOAuth
	case s.Action == upstream.ActionEdit:
		s.Detail, s.Remedy = "", remedyOnNode // these name paths that the entry does not
	}
	s.Reason, s.Detail, s.Remedy = v.text(s.Reason), v.text(s.Detail), v.text(s.Remedy)
	return s
}
