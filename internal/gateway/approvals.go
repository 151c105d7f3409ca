package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

// Approval is a call that waits for a person.
type Approval struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	Session   string `json:"session"`
	// Stored is false for a call that an admin tries in the console, outside any session.
	Stored  bool   `json:"-"`
	OwnerID string `json:"-"`
	Owner   string `json:"owner"`
	Server  string `json:"server"`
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

// Readable lays the arguments out for a person. Needless escapes are undone,
// since they would disguise a word; numbers and order stay as they were sent.
func (a Approval) Readable() string {
	text := slices.Clone(a.Arguments)
	// If this fails, the text stays as it was sent.
	_ = text.Indent(wire.Lenient, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false))
	return string(text)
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

// Approvals lists the calls that the actor may answer, oldest first.
func (g *Gateway) Approvals(actor auth.User) []Approval {
	approvals := g.approvals.list()
	for _, report := range g.others.all() {
		approvals = append(approvals, report.Approvals...)
	}
	slices.SortStableFunc(approvals, func(a, b Approval) int { return a.Created.Compare(b.Created) })
	return slices.DeleteFunc(approvals, func(a Approval) bool { return !oversees(actor, a.OwnerID) })
}

var errNotWaiting = fault.New(fault.NotFound, "That call is not waiting: it was answered, it timed out, or it was withdrawn.")

// Approval returns one of the calls that Approvals lists.
func (g *Gateway) Approval(actor auth.User, id string) (Approval, error) {
	for _, approval := range g.Approvals(actor) {
		if approval.ID == id {
			return approval, nil
		}
	}
	return Approval{}, errNotWaiting
}

// Answer settles a held call, as its owner or an admin. saved reports whether a
// grant was stored, which it is not for a call that is asked about every time.
func (g *Gateway) Answer(ctx context.Context, actor auth.User, id string, answer Answer) (saved bool, err error) {
	if !slices.Contains([]Answer{AllowOnce, AllowSession, AllowAlways, Refuse}, answer) {
		return false, fault.Field("scope", "The answer is once, session, always or deny.")
	}
	if g.approvals.holds(id) {
		return g.answerHere(ctx, actor, id, answer)
	}
	outcomes, err := g.others.answer.AskAll(ctx, givenAnswer{actor, id, answer})
	if at := slices.IndexFunc(outcomes, func(o answerOutcome) bool { return o.Held }); at >= 0 {
		g.readReplicas(ctx, true)
		return outcomes[at].Saved, nil
	}
	return false, cmp.Or[error](err, errNotWaiting)
}

// givenAnswer goes to the other replicas, one of which may hold the call.
type givenAnswer struct {
	Actor  auth.User
	ID     string
	Answer Answer
}

type answerOutcome struct{ Held, Saved bool }

func (g *Gateway) takeAnswer(ctx context.Context, given givenAnswer) (outcome answerOutcome, err error) {
	if outcome.Held = g.approvals.holds(given.ID); outcome.Held {
		outcome.Saved, err = g.answerHere(ctx, given.Actor, given.ID, given.Answer)
	}
	return outcome, err
}

func (g *Gateway) answerHere(ctx context.Context, actor auth.User, id string, answer Answer) (saved bool, err error) {
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		h := g.approvals.take(func(h *held) bool { return h.ID == id && oversees(actor, h.OwnerID) })
		if h == nil {
			return "", errNotWaiting
		} else if lapsed := h.lapsed(); lapsed != "" {
			h.refusal <- lapsed
			return "", errNotWaiting
		} else if answer == Refuse {
			h.refusal <- "The call was denied by " + actor.Name + ", and was not run."
			return sentence("Denied a call of %s by %s", h.Tool, h.Session)
		}
		if saved = h.CanSave && (answer == AllowAlways || answer == AllowSession && h.Stored); !saved {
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
