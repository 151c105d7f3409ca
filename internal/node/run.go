package node

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/upstream"
)

// drainTime is how long calls in flight get when the node stops.
const drainTime = 5 * time.Second

// Options are what a node is run with.
type Options struct {
	// URL is the console's, without a trailing slash.
	URL, Token string
	AllowHTTP  bool
	// File is the node's document, and Home the folder that its references and servers may not read.
	File config.File
	Home string
	// Secrets reads the values of ${secret:NAME}.
	Secrets  func() (map[string]string, error)
	Logger   *slog.Logger
	Redactor *redact.Set
	// Dial, if set, is how the console and the servers are reached in place of the machine's network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// runner is a running node.
type runner struct {
	Options
	manager *upstream.Manager
	// hosting is nil until a console has answered.
	hosting atomic.Pointer[hosting]
	// calls counts those in flight, and stopping refuses more.
	calls    atomic.Int64
	stopping atomic.Bool
	workers  sync.WaitGroup

	// applying guards the document in force, and what it was applied with.
	applying  sync.Mutex
	doc       *config.Document
	problem   string
	owner     string
	instances int64

	replicas replicas
}

// Run serves the file's servers to a console until ctx ends or the token is
// refused. It returns when no child process is left.
func Run(ctx context.Context, o Options) error {
	r := &runner{Options: o, replicas: replicas{linked: map[string][]string{}, changed: make(chan struct{}, 1)}}
	err := o.checkURL()
	if err == nil {
		r.doc, err = r.readDocument()
	}
	if err != nil {
		return err
	}
	o.Redactor.Add(o.Token)
	changed := func() { r.manager.Changed.Notify() }
	r.manager = upstream.NewManager(upstream.Options{
		Logger: o.Logger, Redactor: o.Redactor, Home: o.Home, Key: []byte(rand.Text()), Dial: o.Dial,
		CatalogChanged: func(*upstream.Server, *config.Resolved, string) { changed() }, OffersChanged: changed,
		Listed: func(*upstream.Server, []*upstream.Tool, func(upstream.Party) bool) {},
	})
	defer r.manager.Close()
	defer r.workers.Wait()
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	r.workers.Go(func() { o.File.Watch(life, func() bool { r.reload(); return true }) })
	err = r.keepLinked(ctx, life)
	r.stopping.Store(true)
	for began := time.Now(); err == nil && r.calls.Load() > 0 && time.Since(began) < drainTime; {
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// heed starts the servers at the first hello, and starts them anew for another owner.
func (r *runner) heed(hello Hello) {
	r.applying.Lock()
	defer r.applying.Unlock()
	if r.hosting.Load() == nil || r.owner != hello.Owner {
		r.owner = hello.Owner
		r.apply()
	}
}
