package chat

import (
	"context"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// Progress is what a server last said of a running call. Total is zero if unknown.
type Progress struct {
	Done, Total float64
	Message     string
}

// Question is a server's elicitation, waiting for the user.
type Question struct {
	ID, Message string
	// Schema describes the form. In URL mode there is a URL to visit instead.
	Schema wire.Object
	URL    string
	answer chan wire.Raw
}

// peer puts what a server says during a call into that call's message.
type peer struct {
	turn    *turn
	message int
}

func (p peer) Held(id string) {
	p.turn.show(p.message, func(m *Message) { m.Call.Approval = id })
}

func (p peer) Notify(method string, params wire.Object) {
	if method != wire.Progress {
		return
	}
	progress := Progress{Message: plain.Line(params.Text("message"), 300)}
	progress.Done, _ = strconv.ParseFloat(string(params.Get("progress")), 64)
	progress.Total, _ = strconv.ParseFloat(string(params.Get("total")), 64)
	p.turn.show(p.message, func(m *Message) { m.Call.Progress = progress })
}

func (p peer) Ask(ctx context.Context, requests wire.Object) wire.Reply {
	answers := wire.Object{}
	for _, request := range requests {
		params := wire.Open(request.Value).Open("params")
		q := Question{
			ID: auth.NewID("q"), Message: plain.Cut(plain.Text(params.Text("message")), 4000),
			Schema: params.Open("requestedSchema"), URL: params.Text("url"), answer: make(chan wire.Raw, 1),
		}
		p.turn.show(p.message, func(m *Message) { m.Call.Questions = append(slices.Clip(m.Call.Questions), q) })
		select {
		case answer := <-q.answer:
			answers = append(answers, wire.Member{Name: request.Name, Value: answer})
		case <-ctx.Done():
			p.turn.takeQuestion(q.ID)
			return wire.Fail(jsonrpc.CodeInternalError, "The user did not answer the server's question.")
		}
	}
	return wire.Result(answers)
}

// takeQuestion withdraws a question. Whoever takes it may answer it, so that happens once.
func (t *turn) takeQuestion(id string) (q Question, found bool) {
	defer t.feed.notify()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.messages {
		call := &t.messages[i].Call
		if at := slices.IndexFunc(call.Questions, func(q Question) bool { return q.ID == id }); at >= 0 {
			q, call.Questions = call.Questions[at], slices.Delete(slices.Clone(call.Questions), at, at+1)
			return q, true
		}
	}
	return q, false
}

// Answer settles a server's question. fill reads the user's values for an
// accepted form; if it fails, the question stays open. A nil fill declines.
func (s *Service) Answer(ctx context.Context, actor auth.User, id, questionID string, fill func(Question) (wire.Object, error)) error {
	if _, err := s.gateway.OpenChat(actor, id); err != nil {
		return err
	}
	live, err := s.turnHere(ctx, id)
	if !live.Running {
		live, err = s.turnElsewhere(ctx, id)
	}
	if err != nil {
		return err
	}
	answer := wire.Object{{Name: "action", Value: wire.Quote("decline")}}
	for _, m := range live.Open {
		for _, q := range m.Call.Questions {
			if q.ID != questionID || fill == nil {
				continue
			}
			values, err := fill(q)
			if err != nil {
				return err
			}
			if answer = answer.With("action", wire.Quote("accept")); q.URL == "" {
				answer = answer.With("content", values.Raw())
			}
		}
	}
	given := givenAnswer{Chat: id, Question: questionID, Answer: answer.Raw()}
	if taken, _ := s.answerHere(ctx, given); taken {
		return nil
	}
	if taken, err := s.others.answer.AskAll(ctx, given); err != nil || slices.Contains(taken, true) {
		return err
	}
	return fault.New(fault.NotFound, "That question is no longer waiting for an answer.")
}

type givenAnswer struct {
	Chat, Question string
	Answer         wire.Raw
}

func (s *Service) answerHere(_ context.Context, given givenAnswer) (taken bool, _ error) {
	t := s.running(given.Chat)
	if t == nil {
		return false, nil
	}
	q, taken := t.takeQuestion(given.Question)
	if taken {
		q.answer <- given.Answer
	}
	return taken, nil
}
