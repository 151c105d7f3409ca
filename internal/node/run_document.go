package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/version"
)

// hosting is the document in force, with its servers. It is immutable.
type hosting struct {
	roster roster
	limits config.Limits
	// byName is keyed in lower case, as the manager is.
	byName map[string]*local
}

// local is a server that this machine runs.
type local struct {
	declaration
	live *upstream.Server
	// spec is nil if the server is held. It holds secrets.
	spec *config.Resolved
	veil *veil
}

func (r *runner) readDocument() (*config.Document, error) {
	text, err := r.File.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "There is no %s. Add a server to it with `console mcp add`, or name another file with --config.", r.File.Path)
	} else if err != nil {
		return nil, err
	}
	doc, err := config.ParseWith(text, os.Environ())
	// A restriction is never ignored, and only the console knows whom these would bind.
	if empty, _ := config.Parse([]byte(config.Empty)); err == nil && !reflect.DeepEqual(doc.Policy, empty.Policy) {
		err = errors.New("tools, audiences, agents and roles belong in the console's document; a node restricts a server with its toolFilter and approval")
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "%s: %w", r.File.Path, err)
	}
	return doc, nil
}

// reload reads the file and its references. If the file is broken, the last good one stays in force.
func (r *runner) reload() {
	r.applying.Lock()
	defer r.applying.Unlock()
	if doc, err := r.readDocument(); err == nil {
		r.doc, r.problem = doc, ""
	} else {
		r.Logger.Warn("the last good configuration stays in force", "problem", err)
		problem, _ := errors.AsType[*config.Problem](err)
		r.problem = "Its configuration cannot be used" + atLine(problem) + ". The last good one is in force, and the node's own output says more."
	}
	if r.hosting.Load() != nil {
		r.apply()
	}
}

func atLine(p *config.Problem) string {
	if p == nil || p.Line == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d)", p.Line)
}

// apply makes the servers what the document says. The caller holds r.applying.
func (r *runner) apply() {
	next := &hosting{roster: roster{Version: version.Number, Problem: r.problem}, limits: r.doc.Limits, byName: map[string]*local{}}
	var locals []*local
	var desired []upstream.Desired
	before, sources := cmp.Or(r.hosting.Load(), &hosting{}), r.sources()
	for _, warning := range r.doc.Warnings {
		r.Logger.Warn(warning.Error(), "file", r.File.Path)
	}
	for _, s := range r.doc.Servers {
		if config.ValidName(s.Name) != nil || r.doc.Server(s.Name) != s {
			r.Logger.Warn("a server is left out", "problem", s.Problems[0].Error())
			continue
		}
		want := r.desire(s, sources)
		l := &local{declaration: declaration{Name: s.Name}, veil: &veil{}}
		if old := before.byName[strings.ToLower(s.Name)]; old != nil {
			l.veil = old.veil
		}
		if want.Spec != nil {
			l.veil.cover(want.Spec)
		}
		if len(s.Problems) == 0 {
			l.Entry = shared(s.Entry)
		}
		if want.Hold.State == "" {
			l.spec = want.Spec
		}
		if want.Hold.State == upstream.Disabled {
			l.Entry.Enabled = new(false)
		}
		locals, desired = append(locals, l), append(desired, want)
	}
	for i, live := range r.manager.Apply(upstream.Settings{Limits: r.doc.Limits, IdleTimeout: r.doc.IdleTimeout, Owner: r.owner}, desired) {
		l := locals[i]
		if old := before.byName[strings.ToLower(l.Name)]; old != nil && old.live == live {
			l.Instance = old.Instance
		} else {
			r.instances++
			l.Instance = r.instances
		}
		l.live, next.byName[strings.ToLower(l.Name)], next.roster.Servers = live, l, append(next.roster.Servers, l.declaration)
	}
	r.hosting.Store(next)
	r.manager.Changed.Notify()
}

func (r *runner) sources() config.Sources {
	var secrets map[string]string
	if len(config.SecretNames(r.doc.Text)) > 0 {
		var err error
		if secrets, err = r.Secrets(); err != nil {
			r.Logger.Error("cannot read the stored secrets", "error", err)
		}
	}
	return config.OwnSources(r.Home, secrets)
}

// desire says whether a server should be connected. A mistake may quote the
// entry, so the reason only says where it is, and the rest is logged here.
func (r *runner) desire(s *config.Server, sources config.Sources) upstream.Desired {
	want := upstream.Desired{Name: s.Name}
	invalid := func(cause error, reason string) {
		r.Logger.Warn("a server is held", "server", s.Name, "problem", cause)
		want.Hold = upstream.Status{State: upstream.Invalid, Reason: reason, Remedy: remedyOnNode, Action: upstream.ActionEdit}
	}
	for _, warning := range s.Warnings {
		r.Logger.Warn(warning.Error(), "server", s.Name)
	}
	if len(s.Problems) > 0 {
		invalid(s.Problems[0], "Its entry on the node has a mistake"+atLine(&s.Problems[0]))
		return want
	}
	var err error
	switch want.Spec, err = r.doc.Resolve(s.Name, s.Entry, sources); {
	case !s.Entry.IsEnabled() || !r.doc.Enabled || s.Entry.Approval == config.ModeDeny:
		want.Hold = upstream.Status{State: upstream.Disabled, Reason: "Switched off on the node"}
	case s.Entry.Auth == config.AuthOAuth || s.Entry.OAuth.Identity != "":
		want.Hold = upstream.Status{State: upstream.Invalid, Reason: "A node cannot sign in with OAuth", Remedy: remedyOAuth}
	case err != nil:
		field, _, _ := strings.Cut(fault.From(err).Field, ".")
		invalid(err, "Its "+field+" cannot be resolved on the node")
	}
	return want
}
