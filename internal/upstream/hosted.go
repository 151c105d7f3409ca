package upstream

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// Host reaches one server that another machine's Manager runs. Its methods
// are those of that machine's Server. Reconnect and Drop must not block.
type Host interface {
	Call(ctx context.Context, party Party, req Request) (wire.Reply, error)
	Await(ctx context.Context, party Party) error
	Subscribe(ctx context.Context, party Party, uri string, updated func(wire.Object)) (stop func(), refusal wire.Reply, err error)
	Relisting() (pending func() bool)
	Reconnect()
	Drop(id string)
}

// hosted is what a Server has in the place of slots, if it has a Host.
type hosted struct {
	Host
	connections atomic.Int64
	// off, if set, stands in for the status that the host reports.
	off atomic.Pointer[Status]
	// own holds the catalogs that differ from the server's, by slot key.
	own atomic.Pointer[map[string]*Catalog]
}

// Hosted returns a Server that has no connections, and knows only what Observe
// and Offer tell it. It takes the log and the history of old, which may be nil.
func (m *Manager) Hosted(name string, old *Server, host Host) *Server {
	s := &Server{Name: name, Log: m.newLog(name), manager: m, created: time.Now(), hosted: &hosted{Host: host}}
	s.hosted.own.Store(new(map[string]*Catalog))
	if old != nil {
		s.Log, s.history = old.Log, old.History()
	}
	s.Declare(config.Entry{})
	s.setStatus(Status{State: Connecting})
	return s
}

// Declare gives a hosted server the settings that are not about connecting.
func (s *Server) Declare(entry config.Entry) {
	s.current.Store(&config.Resolved{Name: s.Name, Entry: entry})
}

// SwitchOff shows a hosted server as disabled, or again as its host reports it.
func (s *Server) SwitchOff(off bool) {
	if !off {
		s.hosted.off.Store(nil)
		return
	}
	s.hosted.off.CompareAndSwap(nil, &Status{State: Disabled, Action: ActionEnable, Reason: "Switched off in the console", Since: time.Now()})
}

// call holds a host to what a server of the console's own could do to a caller.
func (h *hosted) call(ctx context.Context, party Party, req Request) (wire.Reply, error) {
	if req.Caller != nil {
		caller := *req.Caller
		if caller.Peer != nil {
			caller.Peer = checkedPeer{req.Caller, req.Params.Open("_meta").Get("progressToken")}
		}
		if aside := caller.Aside; aside != nil {
			caller.Aside = func(method string, params wire.Object) {
				if !slices.Contains(notForCallers, method) {
					aside(method, params)
				}
			}
		}
		req.Caller = &caller
	}
	return h.Call(ctx, party, req)
}

// notForCallers are the notifications that a connection acts on, and never passes on as they are.
var notForCallers = []string{
	wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged, wire.Acknowledged, wire.ResourceUpdated, wire.Cancelled, wire.Progress,
}

type checkedPeer struct {
	caller *Caller
	token  wire.Raw
}

func (p checkedPeer) Notify(method string, params wire.Object) {
	if method == wire.Progress && p.token != nil {
		p.caller.Peer.Notify(method, params.With("progressToken", p.token))
	} else if !slices.Contains(notForCallers, method) {
		p.caller.Peer.Notify(method, params)
	}
}

func (p checkedPeer) Ask(ctx context.Context, requests wire.Object) wire.Reply {
	return ask(ctx, p.caller, requests)
}

func (s *Server) subscribeHosted(ctx context.Context, party Party, uri string, updated func(wire.Object)) (func(), wire.Reply, error) {
	stop, refusal, err := s.hosted.Subscribe(ctx, party, uri, func(params wire.Object) {
		if covers(uri, params.Text("uri")) && params.Open("_meta").Get(mcp.MetaKeySubscriptionID) == nil {
			updated(params)
		}
	})
	return stop, refusal, s.explain(err)
}

// awaitHosted also waits for the catalog, which travels apart from the host's answer.
func (s *Server) awaitHosted(ctx context.Context, party Party) error {
	err := s.hosted.Await(ctx, party)
	for began := time.Now(); err == nil && s.Catalog() == nil && time.Since(began) < retryPatience; {
		if !sleep(ctx, 5*time.Millisecond) {
			return ctx.Err()
		}
	}
	return s.explain(err)
}
