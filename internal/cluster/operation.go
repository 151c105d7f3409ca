package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// ErrGone reports that a replica left before it answered, or was never there.
var ErrGone = fault.New(fault.Unavailable, "The replica that held this has stopped.")

var errUnanswered = fault.New(fault.Unavailable, "The console lost touch with its database before the other replica had answered.")

type handler func(ctx context.Context, body []byte) ([]byte, error)

// Operation is something that one replica can ask of the others. A request is
// sent once and never repeated. Its exported fields travel, whatever their tags say,
// but a pointer to a zero value arrives as nil unless its type has a GobEncode.
type Operation[Request, Reply any] struct {
	cluster *Cluster
	name    string
}

// Handle has this replica serve an operation for the others, each request on a
// goroutine of its own. The context ends when the asker stops waiting or is gone.
func Handle[Request, Reply any](c *Cluster, name string, serve func(context.Context, Request) (Reply, error)) Operation[Request, Reply] {
	c.operations.Store(name, handler(func(ctx context.Context, body []byte) ([]byte, error) {
		request, err := decode[Request](body)
		if err != nil {
			return nil, err
		}
		reply, err := serve(ctx, request)
		if err != nil {
			return nil, err
		}
		return encode(reply)
	}))
	return Operation[Request, Reply]{c, name}
}

// Ask has one other replica serve a request.
func (o Operation[Request, Reply]) Ask(ctx context.Context, replica string, request Request) (reply Reply, err error) {
	replies, err := o.ask(ctx, replica, request)
	if err != nil {
		return reply, err
	} else if len(replies) == 0 {
		return reply, ErrGone
	}
	return replies[0], nil
}

// AskAll has every other replica serve a request. One that goes meanwhile is left out.
func (o Operation[Request, Reply]) AskAll(ctx context.Context, request Request) ([]Reply, error) {
	return o.ask(ctx, store.Everyone, request)
}

func (o Operation[Request, Reply]) ask(ctx context.Context, to string, value Request) (replies []Reply, err error) {
	c := o.cluster
	if c.channel == nil {
		return nil, nil
	}
	id, q := rand.Text(), &question{waiting: map[string]bool{}, done: make(chan struct{})}
	if sent, err := c.open(id, q, to); !sent {
		return nil, err
	}
	defer c.close(id)
	body, err := encode(value)
	if err == nil {
		err = c.send(ctx, to, frame{Kind: request, Connection: q.connection, ID: id, Operation: o.name, Body: body})
	}
	if err != nil {
		return nil, err
	}
	select {
	case <-q.done:
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), c.send(ctx, to, frame{Kind: withdrawal, ID: id}))
	}
	for _, answer := range q.answers {
		if answer.Failure != nil {
			return nil, answer.Failure
		}
		reply, err := decode[Reply](answer.Body)
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

// question is a request that waits for its replies. It is guarded by Cluster.mu until done is closed.
type question struct {
	waiting map[string]bool
	answers []*frame
	done    chan struct{}
	// connection is the one on which the replies are to come.
	connection int
}

// settle takes a replica's answer, or nil if there will be none.
func (q *question) settle(replica string, answer *frame) {
	if !q.waiting[replica] {
		return
	}
	if delete(q.waiting, replica); answer != nil && !answer.Unknown {
		q.answers = append(q.answers, answer)
	}
	if len(q.waiting) == 0 {
		close(q.done)
	}
}

func (q *question) fail(err *fault.Error) {
	for _, replica := range slices.Collect(maps.Keys(q.waiting)) {
		q.settle(replica, &frame{Failure: err})
	}
}

// open reports whether there is anyone to ask.
func (c *Cluster) open(id string, q *question, to string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.listening {
		return false, ErrStale
	}
	q.connection = c.connections
	for replica := range c.peers {
		if to == store.Everyone || to == replica {
			q.waiting[replica], c.asked[id] = true, q
		}
	}
	return len(q.waiting) > 0, nil
}

func (c *Cluster) close(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.asked, id)
}

func (c *Cluster) collect(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.asked[f.ID]; q != nil {
		q.settle(f.From, &f)
	}
}
