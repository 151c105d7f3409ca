package gateway

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/doctor"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/upstream"
)

// Checkup says what the doctor is to look at besides the document.
type Checkup struct {
	// Server narrows it to one.
	Server string `json:"server,omitempty"`
	// Live reports the servers that were last seen failing, and Probe connects to them now.
	Live  bool `json:"live,omitzero"`
	Probe bool `json:"probe,omitzero"`
}

// Diagnosis is what the doctor found. OK means that no finding is an error.
type Diagnosis struct {
	Path string `json:"path"`
	OK   bool   `json:"ok"`
	// Issues are the findings that are about no one server.
	Issues  []doctor.Finding  `json:"issues"`
	Servers []ServerDiagnosis `json:"servers"`
}

// ServerDiagnosis is the findings about one server.
type ServerDiagnosis struct {
	Name      string           `json:"name"`
	OK        bool             `json:"ok"`
	Transport config.Transport `json:"transport"`
	State     State            `json:"status"`
	Issues    []doctor.Finding `json:"issues"`
	// Answered is set by a probe, and Tools are then the exposed names of those that the filter kept.
	Answered bool     `json:"answered,omitzero"`
	Tools    []string `json:"tools,omitempty"`
}

// Findings returns them all, the document's first.
func (d Diagnosis) Findings() []doctor.Finding {
	all := slices.Clone(d.Issues)
	for _, s := range d.Servers {
		all = append(all, s.Issues...)
	}
	return all
}

func healthy(findings []doctor.Finding) bool {
	return !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Error })
}

// examine groups the findings by server.
func (g *Gateway) examine(ix *index, secrets map[string]string) map[string][]doctor.Finding {
	subject := doctor.Subject{Document: ix.doc, Home: g.options.Home, Broken: ix.broken, Doubts: ix.doubts()}
	for _, o := range ix.offers {
		if o.hosted != nil {
			continue // only the node has its entry
		}
		s := doctor.Server{Server: o.config, Prefix: o.Prefix, Foreign: o.file != "" || len(ix.doc.OverridesOf(o.Name)) > 0}
		if s.Resolved, s.Unresolved = g.resolve(ix.doc, o.Name, *o.Entry, secrets); s.Resolved != nil {
			g.options.Redactor.Add(s.Resolved.Secrets...)
		}
		for _, tool := range o.catalog.Tools {
			s.Tools = append(s.Tools, tool.Name)
		}
		subject.Servers = append(subject.Servers, s)
	}
	found := map[string][]doctor.Finding{}
	for _, f := range doctor.Examine(subject) {
		f.Message = g.options.Redactor.Text(f.Message)
		found[f.Server] = append(found[f.Server], f)
	}
	return found
}

// Diagnose examines the configuration. probed gets each server's name as its probe ends, one call at a time.
func (g *Gateway) Diagnose(ctx context.Context, actor auth.User, checkup Checkup, probed func(server string)) (Diagnosis, error) {
	if err := requireAdmin(actor); err != nil {
		return Diagnosis{}, err
	}
	g.writing.Lock()
	err := g.reload(ctx)
	ix, secrets := g.currentIndex(), g.secrets
	g.writing.Unlock()
	servers := ix.servers
	if err == nil && checkup.Server != "" {
		servers = []*server{nil}
		servers[0], err = ix.server(checkup.Server)
	}
	if err != nil {
		return Diagnosis{}, err
	}
	found, probes := g.examine(ix, secrets), map[string]ProbeResult{}
	if checkup.Probe {
		probes = g.probeAll(ctx, actor, slices.DeleteFunc(slices.Clone(servers), func(s *server) bool {
			return !healthy(found[s.Name]) || checkup.Server == "" && (!s.Entry.IsEnabled() || !ix.doc.Enabled)
		}), probed)
		// Rules and filters are judged by what the servers offer now.
		found = g.examine(buildIndex(ix.state, func(s *server) (*upstream.Catalog, baseline) {
			if probe := probes[s.Name]; probe.OK {
				return probe.listing, nil
			}
			return s.live.Catalog(), nil
		}), secrets)
	}
	d := Diagnosis{Path: g.documentName(), Issues: found[""]}
	for _, s := range servers {
		probe, wasProbed := probes[s.Name]
		status, issues := g.observed(s), found[s.Name]
		if wasProbed {
			status = probe.Status
		}
		failing := slices.Contains([]State{NotResponding, AwaitingAuth, AuthFailed, Unreachable}, status.State) || s.hosted != nil && status.State == Invalid
		if wasProbed && !probe.OK || checkup.Live && failing && healthy(issues) {
			issues = append(issues, doctor.New(doctor.Error, string(status.State), s.Name, strings.TrimSpace(status.Reason+"\n"+status.Detail), status.Remedy))
		}
		d.Servers = append(d.Servers, ServerDiagnosis{s.Name, healthy(issues), transportOf(s.Entry, status), status.State, issues, probe.OK, probe.Exposed()})
	}
	d.OK = healthy(d.Findings())
	return d, nil
}

// Exposed returns the names of the tools that passed the filter.
func (c Catalog) Exposed() (names []string) {
	for _, tool := range c.ToolList {
		if tool.Included && tool.Withheld == "" {
			names = append(names, tool.Exposed)
		}
	}
	return names
}

func (g *Gateway) probeAll(ctx context.Context, actor auth.User, servers []*server, probed func(string)) map[string]ProbeResult {
	var reporting sync.Mutex
	var probes errgroup.Group
	probes.SetLimit(4)
	results := map[string]ProbeResult{}
	for _, s := range servers {
		probes.Go(func() error {
			result := g.probeSaved(ctx, actor, s, func([]Step) {})
			reporting.Lock()
			defer reporting.Unlock()
			results[s.Name] = result
			probed(s.Name)
			return nil
		})
	}
	_ = probes.Wait() // a failed probe is a result
	return results
}

// Fix applies the fix of a finding, provided that the fault is still there.
func (g *Gateway) Fix(ctx context.Context, actor auth.User, id string) error {
	return g.editDocument(ctx, actor, func(e *edit) (note string, err error) {
		for server, findings := range g.examine(g.currentIndex(), g.secrets) {
			i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.ID == id && f.Fix != nil })
			if i < 0 {
				continue
			}
			switch fix := findings[i].Fix; {
			case fix.Text != nil:
				e.text, err = fix.Text(e.text)
			case fix.Entry != nil:
				entry := e.doc.Server(server).Entry.Clone()
				fix.Entry(&entry)
				e.text, err = config.PutServer(e.text, server, entry)
			default:
				entry := e.doc.Server(server).Entry
				err = e.putServer(server, entry, entry.FieldsBut(fix.Seal))
			}
			return "Fixed " + findings[i].Code + " in " + server, err
		}
		return "", fault.New(fault.NotFound, "That finding is gone, or has no fix. Check again.")
	})
}
