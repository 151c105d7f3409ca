package upstream

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcpconsole/internal/wire"
)

// question is a legacy server's request to a client. The server may not say
// which of a session's calls needs it, so it stays open while any that could is
// in flight, and their timeouts stand still.
type question struct {
	id     string
	causes []*exchange
	// withdrawn ends when nobody needs the answer any more.
	withdrawn context.Context
	withdraw  context.CancelCauseFunc
}

// errTakenBack withdraws a question that the server has cancelled, and so wants no answer to.
var errTakenBack = errors.New("the server cancelled its request")

// pose hands a server's request to the newest of the calls that may have caused it.
func (c *conn) pose(m wire.Message, causes []*exchange) {
	q := &question{id: string(m.ID), causes: causes}
	q.withdrawn, q.withdraw = context.WithCancelCause(c.ctx)
	c.mu.Lock()
	c.questions = append(c.questions, q)
	c.mu.Unlock()
	if !c.deliver(causes[len(causes)-1], m) {
		c.decline(m.ID)
	}
}

// decline answers a question that nobody is left to put.
func (c *conn) decline(id wire.Raw) {
	if q := c.question(id); q != nil {
		c.answer(q, errNoCause)
		c.settle(q)
	}
}

func (c *conn) answer(q *question, reply wire.Reply) {
	if !errors.Is(context.Cause(q.withdrawn), errTakenBack) {
		c.tell(wire.Response(wire.Raw(q.id), reply))
	}
}

func (c *conn) question(id wire.Raw) *question {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.questions, func(q *question) bool { return q.id == string(id) }); i >= 0 {
		return c.questions[i]
	}
	return nil
}

// settle closes a question, and gives its calls their whole timeout again.
func (c *conn) settle(q *question) {
	q.withdraw(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.questions = slices.DeleteFunc(c.questions, func(other *question) bool { return other == q })
	for _, ex := range q.causes {
		ex.started, ex.active = time.Now(), time.Now()
	}
}

// withdrawNeedless ends the questions whose calls have all ended. The caller holds c.mu.
func (c *conn) withdrawNeedless() {
	for _, q := range c.questions {
		if !slices.ContainsFunc(q.causes, func(ex *exchange) bool { return !ex.done }) {
			q.withdraw(nil)
		}
	}
}

// relay puts a question to the client, and sends the server its answer.
func (c *conn) relay(ctx context.Context, caller *Caller, m wire.Message) {
	q := c.question(m.ID)
	if q == nil {
		return
	}
	defer c.settle(q)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(q.withdrawn, cancel)()
	// The console declared roots on behalf of all clients, and this one may have none.
	reply := wire.Reply{Result: wire.Raw(`{"roots":[]}`)}
	if m.Method != wire.ListRoots || caller.can(m.Method, m.Params) {
		key := wire.Capability(m.Method)
		request := wire.Object{{Name: "method", Value: wire.Quote(m.Method)}, {Name: "params", Value: m.Params.Raw()}}
		if reply = ask(ctx, caller, wire.Object{{Name: key, Value: request.Raw()}}); reply.Error == nil {
			reply = wire.Reply{Result: reply.Fields.Get(key)}
		}
	}
	if m.Method == wire.ListRoots && reply.Error == nil {
		c.gaveRoots(caller)
	}
	c.answer(q, reply)
}
