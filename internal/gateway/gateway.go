package gateway

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/cluster"
	"mcpconsole/internal/config"
	"mcpconsole/internal/metrics"
	"mcpconsole/internal/notify"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/socket"
	"mcpconsole/internal/upstream"
	"mcpconsole/store"
)

// Options are what a Gateway is made from.
type Options struct {
	Home     string
	Store    *store.Store
	Auth     *auth.Service
	Logger   *slog.Logger
	Redactor *redact.Set
	// BaseURL is where people and clients reach the console, without a trailing slash.
	BaseURL string
	// LocalURL is where this machine reaches it, which differs behind a proxy.
	LocalURL string
	// Passive is for one CLI command with no console running: no server starts
	// until it is called, and nothing is done in the background.
	Passive bool
	// ReplicaName is how people know this console among others on the same database.
	ReplicaName string
	// Dial, if set, takes the place of the machine's network.
	Dial socket.DialFunc
}

// Gateway is safe for concurrent use.
type Gateway struct {
	options Options
	store   *store.Store
	file    config.File
	manager *upstream.Manager
	cluster *cluster.Cluster
	others  others

	// writing orders all changes to the document, secrets, users and sessions.
	writing sync.Mutex
	// secrets, users and tracked are guarded by writing.
	secrets map[string]string
	users   map[string]auth.User
	tracked map[string]bool

	state    atomic.Pointer[state]
	index    atomic.Pointer[index]
	indexing sync.Mutex

	sessions    sessionTable
	approvals   inbox
	grants      atomic.Pointer[grantTable]
	granting    sync.Mutex
	definitions definitions
	logins      logins
	metrics     *metrics.Calls[Outcome]
	nodes       nodeLinks

	// offered fires when what some session is offered may have changed, and
	// activity with each call or admin event.
	offered, activity notify.Signal

	// retired and stopping are the two steps of a drain.
	retired, stopping atomic.Bool
	inFlight          atomic.Int64

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open loads the document and starts connecting to its servers.
func Open(ctx context.Context, options Options) (*Gateway, error) {
	g := &Gateway{options: options, store: options.Store, file: config.File{Path: filepath.Join(options.Home, "console.json")}}
	g.metrics = metrics.NewCalls(store.Outcomes)
	if err := g.openLogins(ctx); err != nil {
		return nil, err
	}
	g.manager = upstream.NewManager(upstream.Options{
		Logger: options.Logger, Redactor: options.Redactor, Home: options.Home, Key: g.store.DeriveKey("fingerprints"),
		Dial: options.Dial, Passive: options.Passive, CatalogChanged: g.catalogChanged, OffersChanged: g.invalidate, Listed: g.voidGrants,
		Logins: g.logins.Service,
	})
	if err := g.join(ctx); err != nil {
		g.cluster.Close()
		g.manager.Close()
		return nil, err
	}
	ctx, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	if g.cluster.Shared() {
		g.workers.Go(func() { g.watchReplicas(ctx) })
	} else if !options.Passive {
		g.workers.Go(func() { g.watchDocument(ctx) })
	}
	if !options.Passive {
		g.report("read which nodes to expect", g.expectNodes(ctx))
		g.workers.Go(func() { g.watchSkills(ctx) })
		g.workers.Go(func() { g.keepHouse(ctx) })
		g.workers.Go(func() { g.logins.KeepFresh(ctx) })
	}
	return g, nil
}

// Close ends every connection, and returns when no child process is left.
func (g *Gateway) Close() {
	g.stop()
	g.nodes.close()
	g.workers.Wait()
	g.cluster.Close()
	g.manager.Close()
	g.logins.close()
	g.report("record the use of sessions", g.recordUse(context.Background()))
}

// Ready reports whether calls can be served.
func (g *Gateway) Ready(ctx context.Context) error {
	if g.retired.Load() {
		return errors.New("the console is stopping")
	}
	if err := g.cluster.Current(ctx); err != nil {
		return err
	}
	return errors.Join(g.store.Ping(ctx), g.store.CallLogWritable())
}

// BaseURL is where people and clients reach the console.
func (g *Gateway) BaseURL() string { return cmp.Or(g.servedAt(), g.options.BaseURL) }

// servedAt is where a console on this database answers now: this one, or for one command, a replica. It is empty if none does.
func (g *Gateway) servedAt() string {
	if !g.options.Passive {
		return g.options.BaseURL
	}
	for _, report := range g.others.all() {
		if report.BaseURL != "" {
			return report.BaseURL
		}
	}
	return ""
}

// Mark tells this console and its replicas from any other. It is no secret.
func (g *Gateway) Mark() string { return hex.EncodeToString(g.store.DeriveKey("mark")[:8]) }

// Limits returns the limits in force.
func (g *Gateway) Limits() config.Limits { return g.state.Load().doc.Limits }

// Watch wakes on any change to servers, the document, users, sessions,
// approvals or grants. Subscribe before reading.
func (g *Gateway) Watch() (changed <-chan struct{}, stop func()) { return g.manager.Changed.Watch() }

// Changes counts what Watch wakes for, so that watchers can share one reading.
func (g *Gateway) Changes() uint64 { return g.manager.Changed.Count() }

// WatchActivity wakes after each call and admin event, which can be thousands
// of times a second: pause between reads.
func (g *Gateway) WatchActivity() (changed <-chan struct{}, stop func()) { return g.activity.Watch() }

func (g *Gateway) changed() { g.manager.Changed.Notify() }

func (g *Gateway) report(task string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		g.options.Logger.Error("cannot "+task, "error", err)
	}
}

// keepHouse saves what is only counted in memory, and applies retention.
func (g *Gateway) keepHouse(ctx context.Context) {
	const keepMissing = 30 * 24 * time.Hour
	often, hourly := time.NewTicker(10*time.Second), time.NewTimer(5*time.Second)
	summed := time.Now()
	defer often.Stop()
	defer hourly.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-often.C:
			g.report("record the use of sessions", g.recordUse(ctx))
			g.report("record the connected nodes", g.recordNodes(ctx))
			// A console that is never quiet would otherwise leave an hour's calls for the next reader to sum.
			if g.store.Quiet() || time.Since(summed) > time.Minute {
				summed = time.Now()
				g.report("sum the call log", g.store.SumCalls(ctx))
			}
		case <-hourly.C:
			hourly.Reset(time.Hour)
			g.report("prune the call log", g.pruneCalls(ctx))
			g.report("forget vanished servers", g.forgetMissing(ctx, time.Now().Add(-keepMissing)))
		}
	}
}
