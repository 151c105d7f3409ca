package gateway

import (
	"context"
	"slices"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
)

// ProbeResult is what a probe found. If OK is false, Status says why.
type ProbeResult struct {
	Name      string           `json:"name"`
	OK        bool             `json:"ok"`
	Transport config.Transport `json:"transport"`
	Status
	Steps    []Step   `json:"steps"`
	Warnings []string `json:"warnings,omitempty"`
	Catalog
	listing *upstream.Catalog
}

// ProbeDraft connects to a server that is not saved yet, or not in this form,
// and leaves nothing running. progress gets the steps whenever they change, one
// call at a time. A server that does not answer is a result, not an error.
func (g *Gateway) ProbeDraft(ctx context.Context, actor auth.User, draft Draft, progress func([]Step)) (ProbeResult, error) {
	if err := requireAdmin(actor); err != nil {
		return ProbeResult{}, err
	}
	name, entry, err := g.complete(g.state.Load(), draft)
	if err != nil {
		return ProbeResult{}, err
	}
	g.audit(ctx, actor.Name, "Probed "+name+": "+entry.Target())
	result := g.probe(ctx, actor, name, &entry, nil, progress)
	if result.Action == ActionLogs { // a draft has no log
		result.Remedy = "Correct the settings, or run the server by hand to see all that it prints."
	}
	return result, nil
}

// ProbeServer is ProbeDraft for a saved server, enabled or not.
func (g *Gateway) ProbeServer(ctx context.Context, actor auth.User, name string, progress func([]Step)) (ProbeResult, error) {
	_, o, err := g.offerFor(actor, name)
	if err != nil {
		return ProbeResult{}, err
	}
	return g.probeSaved(ctx, actor, o.server, progress), nil
}

func (g *Gateway) probeSaved(ctx context.Context, actor auth.User, s *server, progress func([]Step)) ProbeResult {
	if s.hosted == nil {
		return g.probe(ctx, actor, s.Name, s.Entry, s.config.Problems, progress)
	}
	found := s.hosted.Probe(ctx)
	progress(found.Steps)
	return describeProbe(g.state.Load(), s.Name, s.Entry, found)
}

func (g *Gateway) probe(ctx context.Context, actor auth.User, name string, entry *config.Entry, problems []config.Problem, progress func([]Step)) ProbeResult {
	g.writing.Lock()
	st, secrets := g.state.Load(), g.secrets
	g.writing.Unlock()
	spec, err := g.resolve(st.doc, name, *entry, secrets)
	if len(problems) > 0 {
		err = &problems[0]
	}
	var found upstream.ProbeResult
	if err != nil {
		found.Status = Status{State: Invalid, Reason: g.options.Redactor.Text(err.Error()), Remedy: "Supply the value, or change the entry.", Action: ActionEdit}
		found.Steps = upstream.ProbeSteps(entry)
		found.Steps[0].State = StepFailed
		progress(found.Steps)
	} else {
		found = g.manager.Probe(ctx, spec, actor.ID, progress)
	}
	return describeProbe(st, name, entry, found)
}

func describeProbe(st *state, name string, entry *config.Entry, found upstream.ProbeResult) ProbeResult {
	result := ProbeResult{
		Name: name, OK: found.Catalog != nil, Transport: transportOf(entry, found.Status),
		Status: found.Status, Steps: found.Steps, Warnings: entry.Warnings(), listing: found.Catalog,
	}
	if result.OK {
		result.Catalog = previewCatalog(st, name, entry, found.Catalog)
	}
	return result
}

// previewCatalog names a catalog's tools as they would be if the entry were saved.
func previewCatalog(st *state, name string, entry *config.Entry, catalog *upstream.Catalog) Catalog {
	probed := &server{Server: policy.Server{Name: name, Entry: entry}}
	named := []*policy.Server{&probed.Server}
	for _, s := range slices.DeleteFunc(slices.Clone(st.servers), func(s *server) bool { return s.Key() == probed.Key() }) {
		named = append(named, &policy.Server{Name: s.Name, Entry: s.Entry})
	}
	policy.AssignPrefixes(named)
	ix := buildIndex(&state{servers: []*server{probed}}, func(*server) (*upstream.Catalog, baseline) { return catalog, nil })
	return ix.describeCatalog(ix.offers[0])
}
