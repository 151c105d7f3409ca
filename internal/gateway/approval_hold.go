package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
)

// progressEvery keeps clients that reset their timeout on progress waiting.
const progressEvery = 5 * time.Second

// hold waits for a person's answer, and says why the call must not run, if it must not.
func (g *Gateway) hold(ctx context.Context, s *Session, req Request, v *view, r route) (refusal string) {
	if g.options.Passive {
		return "The call needs approval, and no console is running to ask in."
	}
	changed, stop := g.WatchOffers()
	defer stop()
	h := g.newHeld(s, req, v, r)
	h.lapsed = func() string {
		switch {
		case ctx.Err() != nil:
			return "The caller has gone."
		case g.stopping.Load():
			return stoppedWaiting
		case s.Revoked():
			return "This session has been revoked."
		case !time.Now().Before(h.Expires):
			return fmt.Sprintf("The call needs approval, and nobody answered within %s. It was not run.", v.doc.ApprovalTimeout)
		}
		return g.overtaken(s, req, v, r)
	}
	g.approvals.put(h)
	g.changed()
	defer g.changed()

	if req.Caller != nil {
		if peer, shows := req.Caller.Peer.(ApprovalPeer); shows {
			peer.Held(h.ID)
			defer func() {
				if refusal == "" {
					peer.Held("")
				}
			}()
		}
	}
	deadline, ticks := time.NewTimer(time.Until(h.Expires)), time.NewTicker(progressEvery)
	defer deadline.Stop()
	defer ticks.Stop()
	g.reportWaiting(req, 0)
	for beat := 1; h.lapsed() == ""; {
		select {
		case refusal = <-h.refusal:
			return cmp.Or(refusal, g.unfit(ctx, s, req, v, r))
		case <-ticks.C:
			g.reportWaiting(req, beat)
			beat++
		case <-changed:
		case <-ctx.Done():
		case <-s.Done():
		case <-deadline.C:
		}
	}
	if g.approvals.take(func(other *held) bool { return other == h }) == nil {
		// It was answered in time, and the answer is being saved.
		return cmp.Or(<-h.refusal, g.unfit(ctx, s, req, v, r))
	}
	return cmp.Or(h.lapsed(), "Policy changed while the call waited for approval, so it was not run.")
}

// unfit says why a call that was just allowed must not run after all.
func (g *Gateway) unfit(ctx context.Context, s *Session, req Request, v *view, r route) string {
	if refusal := g.unable(ctx); refusal != "" {
		return refusal
	}
	return g.overtaken(s, req, v, r)
}

// overtaken says how a held call has stopped being the one that was asked about, if it has.
func (g *Gateway) overtaken(s *Session, req Request, asked *view, was route) string {
	const while = " while the call waited for approval, so it was not run."
	v := g.viewOf(s)
	r := v.route(s, req.Method, req.Params)
	switch {
	case r.gate != nil && v.decide(r.gate).Verdict == policy.Deny:
		return "Access was withdrawn" + while + " " + decisionFor(s.settings.Load().owner, *v.decide(r.gate)).Reason
	case r.gate == nil || r.offer.live != was.offer.live:
		return "The server or its tools changed" + while
	case r.tool != was.tool && r.tool.Hash() != was.tool.Hash():
		return "The tool changed" + while
	case s.party(v) != s.party(asked) || v.subject.Agent != asked.subject.Agent:
		return "The session's agent or audience changed" + while
	}
	return ""
}

func (g *Gateway) newHeld(s *Session, req Request, v *view, r route) *held {
	settings, decision, now := s.settings.Load(), v.decide(r.gate), time.Now()
	arguments := req.Params.Get("arguments")
	if req.Method != wire.CallTool {
		arguments = req.Params.Without("_meta").Raw()
	} else if arguments == nil {
		arguments = wire.Raw("{}")
	}
	return &held{refusal: make(chan string, 1), grant: grantFor(s, v, r), Approval: Approval{
		ID: auth.NewID("a"), SessionID: s.ID, Session: settings.row.Name, Stored: settings.row.Kind != kindTry,
		OwnerID: settings.owner.ID, Owner: settings.owner.Name,
		Server: r.offer.Name, Tool: r.gate.Exposed, Arguments: slices.Clone(arguments), Description: r.tool.Definition.Text("description"),
		Hints: r.tool.Hints, Reason: decision.Reason, CanSave: !decision.EveryTime, Created: now, Expires: now.Add(v.doc.ApprovalTimeout),
	}}
}

func (g *Gateway) reportWaiting(req Request, beat int) {
	token := req.Params.Open("_meta").Get("progressToken")
	if token == nil || req.Caller == nil || req.Caller.Peer == nil {
		return
	} else if _, shows := req.Caller.Peer.(ApprovalPeer); shows {
		return
	}
	req.Caller.Peer.Notify(wire.Progress, wire.Object{
		{Name: "progressToken", Value: token},
		// Progress must rise, and the server's own is still to come.
		{Name: "progress", Value: strconv.AppendFloat(nil, float64(beat)/1e6, 'f', -1, 64)},
		{Name: "message", Value: wire.Quote("Waiting for approval at " + g.BaseURL() + "/approvals")},
	})
}
