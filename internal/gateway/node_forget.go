package gateway

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// forgetNode deletes all that is kept for a node's servers. The caller holds g.writing.
func (g *Gateway) forgetNode(ctx context.Context, actor auth.User, name string) error {
	if err := g.reload(ctx); err != nil {
		return err
	}
	known, err := g.store.ServerNames(ctx, "")
	if err != nil {
		return err
	}
	st := g.state.Load()
	// absent are the others that a rule may be kept for: those commented out, or on a node that is offline.
	var own, absent []string
	for _, key := range known {
		if node, _ := config.NodeOf(key); node == name {
			own = append(own, key)
		} else if st.byKey[key] == nil {
			absent = append(absent, key)
		}
	}
	itsOwn := func(rule string, mode config.Mode) bool {
		named := func(key string) bool { return (&policy.Server{Name: key}).NamedBy(rule) }
		return (policy.NamesNode(rule, name) || slices.ContainsFunc(own, named)) && !slices.ContainsFunc(absent, named) &&
			!slices.ContainsFunc(st.servers, func(other *server) bool { return other.boundBy(rule, mode) })
	}
	without, err := config.RemoveNode(st.doc.Text, name, itsOwn)
	if err == nil && !bytes.Equal(without, st.doc.Text) {
		_, err = g.rewrite(ctx, actor, func(e *edit) (note string, err error) {
			e.text, err = config.RemoveNode(e.text, name, itsOwn)
			return "Removed the rules for the node " + name, err
		})
	}
	for _, key := range own {
		err = errors.Join(err, g.forget(ctx, key))
	}
	return err
}
