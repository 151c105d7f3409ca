package gateway

import (
	"os"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
)

// parseDocument reads a revision with the environment's overrides in force.
func parseDocument(text []byte) (*config.Document, error) {
	return config.ParseWith(text, os.Environ())
}

// asWritten is the state that edits start from, so that none copies an overridden value into the document.
func (st *state) asWritten() *state {
	written := st.doc.Written()
	if written == st.doc {
		return st
	}
	own := *st
	own.doc, own.rules, own.servers, own.byKey = written, policy.NewRules(written.Enabled, written.Policy), nil, map[string]*server{}
	for _, inForce := range st.servers {
		s := *inForce
		if entry := written.Server(s.Name); entry != nil {
			s.config, s.Entry = entry, &entry.Entry
		} else if !s.guest() {
			s.variable = st.doc.OverridesOf(s.Name)[0].Variable
		}
		own.servers, own.byKey[s.Key()] = append(own.servers, &s), &s
	}
	return &own
}

// refuseOverridden refuses an edit that the environment would overrule.
func refuseOverridden(overrides []config.Override) error {
	if len(overrides) == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "%s is set by the variable %s. Start the console without it to change that here.", overrides[0].Path, overrides[0].Variable)
}

// overridden refuses an edit of the value at a path, if the environment sets it.
func (g *Gateway) overridden(keys ...string) error {
	return refuseOverridden(g.state.Load().doc.Overridden(keys...))
}
