package gateway

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// Approval is a call that waits for a person.
type Approval struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	Session   string `json:"session"`
	OwnerID   string `json:"-"`
	Owner     string `json:"owner"`
	Server    string `json:"server"`
	// Tool is the exposed name. Arguments are exactly what would be sent.
	Tool        string   `json:"tool"`
	Arguments   wire.Raw `json:"arguments"`
	Description string   `json:"description,omitempty"`
	Hints       Hints    `json:"hints"`
	// Reason is the rule that asks.
	Reason string `json:"reason"`
	// CanSave is false if the call can only be allowed once, because it is asked about every time.
	CanSave bool      `json:"canSave"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Answer is what a person says to an approval.
type Answer string

// The answers.
const (
	AllowOnce    Answer = "once"
	AllowSession Answer = "session"
	AllowAlways  Answer = "always"
	Refuse       Answer = "deny"
)

// held is an approval with what answering it needs. Whoever takes it out of the
// inbox settles it, so it is settled exactly once.
type held struct {
	Approval
	grant store.Grant
	// refusal gets one value: empty if the call may run.
	refusal chan string
}

type inbox struct {
	mu      sync.Mutex
	waiting []*held
}

func (b *inbox) take(match func(*held) bool) *held {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.waiting, match)
	if i < 0 {
		return nil
	}
	h := b.waiting[i]
	b.waiting = slices.Delete(b.waiting, i, i+1)
	return h
}

// progressEvery keeps clients that reset their timeout on progress waiting.
const progressEvery = 5 * time.Second

// hold waits for a person's answer, and says why the call must not run, if it must not.
func (g *Gateway) hold(ctx context.Context, s *Session, req Request, v *view, r route) (refusal string) {
	if g.options.Passive {
		return "The call needs approval, and no console is running to ask in."
	}
	h := g.newHeld(s, req, v, r)
	g.approvals.mu.Lock()
	g.approvals.waiting = append(g.approvals.waiting, h)
	g.approvals.mu.Unlock()
	g.changed()
	defer g.changed()

	deadline, ticks := time.NewTimer(time.Until(h.Expires)), time.NewTicker(progressEvery)
	defer deadline.Stop()
	defer ticks.Stop()
	for beat := 0; refusal == ""; beat++ {
		g.reportWaiting(req, beat)
		select {
		case refusal = <-h.refusal:
			return refusal
		case <-ticks.C:
		case <-ctx.Done():
			refusal = "The caller has gone."
		case <-s.Done():
			refusal = "This session has been revoked."
		case <-deadline.C:
			refusal = fmt.Sprintf("The call needs approval, and nobody answered within %s. It was not run.", v.doc.ApprovalTimeout)
		}
	}
	if g.approvals.take(func(other *held) bool { return other == h }) == nil {
		return <-h.refusal // it was answered in time, and the answer is being saved
	}
	return refusal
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
		ID: auth.NewID("a"), SessionID: s.ID, Session: settings.row.Name, OwnerID: settings.owner.ID, Owner: settings.owner.Name,
		Server: r.offer.Name, Tool: r.gate.Exposed, Arguments: slices.Clone(arguments), Description: r.tool.Definition.Text("description"),
		Hints: r.tool.Hints, Reason: decision.Reason, CanSave: !decision.EveryTime, Created: now, Expires: now.Add(v.doc.ApprovalTimeout),
	}}
}

func (g *Gateway) reportWaiting(req Request, beat int) {
	token := req.Params.Open("_meta").Get("progressToken")
	if token == nil || req.Caller == nil || req.Caller.Peer == nil {
		return
	}
	req.Caller.Peer.Notify(wire.Progress, wire.Object{
		{Name: "progressToken", Value: token},
		// Progress must rise, and the server's own is still to come.
		{Name: "progress", Value: strconv.AppendFloat(nil, float64(beat)/1e6, 'f', -1, 64)},
		{Name: "message", Value: wire.Quote("Waiting for approval at " + g.BaseURL() + "/approvals")},
	})
}

// Approvals lists the calls that the actor may answer, oldest first.
func (g *Gateway) Approvals(actor auth.User) []Approval {
	g.approvals.mu.Lock()
	defer g.approvals.mu.Unlock()
	approvals := []Approval{}
	for _, h := range g.approvals.waiting {
		if oversees(actor, h.OwnerID) {
			approvals = append(approvals, h.Approval)
		}
	}
	return approvals
}

// Answer settles a held call, as its owner or an admin. saved reports whether a
// grant was stored, which it is not for a call that is asked about every time.
func (g *Gateway) Answer(ctx context.Context, actor auth.User, id string, answer Answer) (saved bool, err error) {
	if !slices.Contains([]Answer{AllowOnce, AllowSession, AllowAlways, Refuse}, answer) {
		return false, fault.Field("scope", "The answer is once, session, always or deny.")
	}
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		h := g.approvals.take(func(h *held) bool { return h.ID == id && oversees(actor, h.OwnerID) && time.Now().Before(h.Expires) })
		if h == nil {
			return "", fault.New(fault.NotFound, "That call is not waiting: it was answered, it timed out, or its caller has gone.")
		} else if answer == Refuse {
			h.refusal <- "The call was denied by " + actor.Name + ", and was not run."
			return sentence("Denied a call of %s by %s", h.Tool, h.Session)
		}
		if saved = h.CanSave && (answer == AllowAlways || answer == AllowSession && g.sessions.get(h.SessionID) != nil); !saved {
			answer = AllowOnce
		} else if err := g.saveGrant(ctx, actor, h.grant, answer); err != nil {
			h.refusal <- "The approval could not be saved, so the call was not run."
			return "", err
		}
		h.refusal <- ""
		return sentence("Allowed a call of %s by %s (%s)", h.Tool, h.Session, answer)
	})
	return saved, err
}
