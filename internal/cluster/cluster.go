// Package cluster joins the replicas that share one PostgreSQL database: who is
// there, whether what this one holds in memory is current, and requests from one
// to another. All of it travels through the database.
//
// On SQLite a Cluster is alone, is always current, and starts no goroutine. It
// is safe for concurrent use.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/notify"
	"mcpconsole/store"
)

// Options are what a Cluster is made from.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	// Name is how people know this replica.
	Name string
	// Guest is for a short-lived process, which may ask the others but is never asked or listed.
	Guest bool
	// Refresh reads into memory what has changed. No change is under way on any replica while it runs.
	Refresh func(ctx context.Context, changed Changes) error
	// Changed is called when a replica comes, goes or advertises something new. It must not block.
	Changed func()
}

// Cluster is this replica's place among the others.
type Cluster struct {
	options Options
	id      string
	// channel is nil when alone.
	channel *store.Channel
	// began is what this replica's times are counted from, which keeps them off the wall clock.
	began      time.Time
	operations sync.Map
	settle     Operation[struct{}, struct{}]

	// changing lets one goroutine at a time wait for the database's lock, or hold it.
	changing sync.Mutex
	// current is the time up to which every change is in memory.
	current atomic.Int64
	// unsent is why the last beat could not be sent, if so.
	unsent atomic.Pointer[error]
	// progress fires when heard or current moves.
	progress          notify.Signal
	beatNow, catchNow chan struct{}
	told              chan frame

	mu sync.Mutex
	// heard is when the last beat that came back was sent, and pending has what changed before it.
	heard   time.Duration
	pending Changes
	// joined is when this replica last learnt who is connected, having known nobody.
	joined              time.Time
	listening, catching bool
	connections         int
	digest              string
	peers               map[string]*peer
	asked               map[string]*question
	serving             map[[2]string]context.CancelFunc

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// New returns a cluster that is yet to Start.
func New(options Options) *Cluster {
	c := &Cluster{
		options: options, began: time.Now().Add(-time.Hour), pending: Changes{everything: true},
		// Ids sort by age.
		id:      fmt.Sprintf("%011x%s", time.Now().UnixMilli(), strings.ToLower(rand.Text()[:7])),
		beatNow: make(chan struct{}, 1), catchNow: make(chan struct{}, 1), told: make(chan frame, maxUntold),
		peers: map[string]*peer{}, asked: map[string]*question{}, serving: map[[2]string]context.CancelFunc{},
	}
	c.life, c.stop = context.WithCancel(context.Background())
	c.settle = Handle(c, "settle", func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, c.catchUp(ctx) })
	return c
}

// Start joins the other replicas, and returns after the first Refresh, which may also write.
func (c *Cluster) Start(ctx context.Context) (err error) {
	if !c.Shared() {
		return c.options.Refresh(ctx, c.pending)
	}
	if c.channel, err = c.options.Store.OpenChannel(ctx); err != nil {
		return err
	}
	listener, err := c.connect(ctx)
	if err != nil {
		return err
	}
	c.workers.Go(func() { c.listen(listener) })
	c.workers.Go(c.keepBeating)
	c.workers.Go(c.keepTelling)
	if err := c.exclusively(ctx, func(context.Context) error { return nil }); errors.Is(err, ErrStale) {
		if err := c.unsent.Load(); err != nil {
			return *err
		}
		return fault.New(fault.Unavailable, "The database does not deliver the console's notifications. %s", store.PoolerAdvice)
	} else if err != nil {
		return err
	}
	c.workers.Go(c.keepCurrent)
	return nil
}

// Close says goodbye, and returns when no Refresh or request is running.
func (c *Cluster) Close() {
	c.stop()
	c.workers.Wait()
	if c.channel == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.send(ctx, store.Everyone, frame{Kind: goodbye}) // without it, the others notice a little later
	_ = c.channel.Close()
}

// ID is new with each start.
func (c *Cluster) ID() string { return c.id }

// Name is how people know this replica.
func (c *Cluster) Name() string { return c.options.Name }

// Shared reports whether there may be other replicas.
func (c *Cluster) Shared() bool { return c.options.Store.Shared() }

func (c *Cluster) now() time.Duration { return time.Since(c.began) }
