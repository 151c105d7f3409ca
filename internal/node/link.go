package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"mcpconsole/internal/config"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// rosterGap spaces a node's changes, each of which makes the console lay out its servers anew.
const rosterGap = 100 * time.Millisecond

// Console is what a Link needs of the console. Serve calls it from one goroutine, but for Limits.
type Console struct {
	Manager *upstream.Manager
	Limits  func() config.Limits
	// Join is called once the node has chosen to keep the link. Its error is told to the node.
	Join func() error
	// Changed puts a new Roster in force. Nothing more is read until it returns.
	Changed func() error
}

// Roster is what a node has declared. It is immutable.
type Roster struct {
	Version string
	// Problem says why the node's file is not in force.
	Problem string
	Servers []*Server
}

// Link is the console's end of a connection from a node. It is safe for concurrent use.
type Link struct {
	session *yamux.Session
	control *stream
	console Console
	name    string
	roster  atomic.Pointer[Roster]
	workers sync.WaitGroup
	// relisting is the latest change of lists that a call announced, and relisted the latest that has come.
	relisting atomic.Pointer[relisting]
	relisted  atomic.Int64
	// hosts, by the node's name for each server, belongs to Serve.
	hosts map[string]*host
}

type relisting struct {
	number int64
	since  time.Time
}

// Roster returns the node's servers.
func (l *Link) Roster() *Roster {
	if r := l.roster.Load(); r != nil {
		return r
	}
	return &Roster{}
}

// Answers reports whether the node is still at the other end.
func (l *Link) Answers() bool {
	_, err := l.session.Ping()
	return err == nil
}

// Close cuts the link, and with it every call in flight.
func (l *Link) Close() { _ = l.session.Close() }

// Serve runs the link until it ends. hello is asked again after each wake. The
// error is nil unless the console had cause to end the link.
func (l *Link) Serve(ctx context.Context, console Console, hello func() Hello, wake <-chan struct{}) error {
	defer l.workers.Wait()
	defer l.Close()
	defer context.AfterFunc(ctx, l.Close)()
	first, err := l.session.OpenStream()
	if err != nil {
		return nil //nolint:nilerr // the node has gone
	}
	l.control, l.console, l.name = &stream{Stream: first}, console, hello().Node
	l.workers.Go(func() { l.greet(hello, wake) })
	l.workers.Go(func() {
		_, _ = l.session.AcceptStream() // a node opens none
		l.Close()
	})
	if err = l.read(); l.session.IsClosed() || errors.Is(err, io.EOF) || errors.Is(err, yamux.ErrTimeout) {
		return nil
	}
	// The node hangs up once it has read why.
	_ = l.control.SetDeadline(time.Now().Add(time.Second))
	if l.control.send(kindRefusal, []byte(err.Error())) == nil {
		_, _ = io.Copy(io.Discard, l.control)
	}
	return err
}

func (l *Link) greet(hello func() Hello, wake <-chan struct{}) {
	for told := ""; ; {
		if now := wire.Encode(hello()); string(now) != told {
			if told = string(now); l.control.send(kindHello, now) != nil {
				return
			}
		}
		select {
		case <-wake:
		case <-l.session.CloseChan():
			return
		}
	}
}

func (l *Link) read() error {
	_ = l.control.SetReadDeadline(time.Now().Add(patience))
	for declared := (time.Time{}); ; {
		k, body, err := l.control.receive(l.console.Limits().MessageBytes)
		if err == nil && declared.IsZero() {
			_ = l.control.SetReadDeadline(time.Time{})
			err = l.console.Join()
		}
		switch {
		case err != nil:
		case k == kindRoster:
			time.Sleep(rosterGap - time.Since(declared))
			err, declared = l.declare(body), time.Now()
		case declared.IsZero():
			err = errUnreadable
		case k == kindReport:
			err = l.observe(body)
		case k == kindListings:
			err = l.offer(body)
		case k == kindAside:
			err = l.aside(body)
		case k == kindRelisted:
			number, _ := decode[int64](body)
			l.relisted.Store(max(number, l.relisted.Load()))
		default:
			err = errUnreadable
		}
		if err != nil {
			return err
		}
	}
}

func (l *Link) declare(body []byte) error {
	limits := l.console.Limits()
	if len(body) > limits.DocumentBytes {
		return breachf("its servers' entries are over the limit of %d bytes (limits.documentBytes)", limits.DocumentBytes)
	}
	sent, err := decode[roster](body)
	if err != nil {
		return err
	} else if len(sent.Servers) > limits.Servers {
		return breachf("it has %d servers, and the limit is %d (limits.servers)", len(sent.Servers), limits.Servers)
	}
	next := &Roster{Version: plain.Line(sent.Version, 40), Problem: plain.Line(sent.Problem, 400)}
	hosts, taken := map[string]*host{}, map[string]bool{}
	for _, d := range sent.Servers {
		entry, key := shared(d.Entry), strings.ToLower(d.Name)
		if err := checkShared(d.Name, entry); err != nil {
			return breachf("its server %q is refused: %v", plain.Line(d.Name, 130), err)
		} else if taken[key] {
			return breachf("it has two servers named %q", d.Name)
		}
		h := l.hosts[d.Name]
		if h == nil || h.instance != d.Instance {
			h = l.newHost(d, h)
		}
		h.live.Declare(entry)
		hosts[d.Name], taken[key] = h, true
		next.Servers = append(next.Servers, &Server{Entry: entry, Live: h.live, host: h})
	}
	l.hosts = hosts
	l.roster.Store(next)
	return l.console.Changed()
}

// checkShared validates a shared entry, lending it the command or URL that it must otherwise have.
func checkShared(name string, e config.Entry) error {
	if e.Transport == config.Stdio {
		e.Command = "node"
	} else {
		e.URL = "https://node.invalid"
	}
	return errors.Join(config.ValidName(name), e.Validate())
}

func (l *Link) observe(body []byte) error {
	r, err := decode[report](body)
	if h := l.hosts[r.Server]; err == nil && h != nil {
		if h.refused != nil {
			r.Status = upstream.Status{
				State: upstream.Invalid, Reason: fmt.Sprintf("The console does not take the server's lists: %v", h.refused),
				Remedy: "Correct the server, or raise the limit in the console's document and reconnect.", Action: upstream.ActionReconnect,
			}
		}
		h.live.Observe(r.Report, r.Lines)
	}
	return err
}

func (l *Link) offer(body []byte) error {
	sent, err := decode[listings](body)
	h := l.hosts[sent.Server]
	if err != nil || h == nil {
		return err
	}
	total := len(body)
	for _, other := range l.hosts {
		if other != h {
			total += other.listedBytes
		}
	}
	var offers upstream.Offers
	if limit := l.console.Limits().MessageBytes; total > limit {
		h.refused = fmt.Errorf("the node's lists together are over the limit of %d bytes (limits.messageBytes)", limit)
	} else if offers, h.refused = h.live.ReadOffers(sent.ByKey); h.refused == nil {
		h.listedBytes = len(body)
		h.live.Offer(offers)
	}
	return nil
}

func (l *Link) aside(body []byte) error {
	m, err := parse(body)
	if err != nil {
		return err
	}
	to, err := decode[asideAddress](m.ID)
	if h := l.hosts[to.Server]; h != nil && m.Method != "" {
		if aside, ok := h.asides.Load(to.Session); ok {
			aside.(func(string, wire.Object))(m.Method, m.Params)
		}
	}
	return err
}
