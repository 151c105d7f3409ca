package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

const (
	// logEvery is how often logs are looked at, and reportGap the least pause between reports.
	logEvery  = 250 * time.Millisecond
	reportGap = 10 * time.Millisecond
	// maxAsides bounds the notifications that wait for a slow console. Later ones are dropped.
	maxAsides = 256
	// maxControlBytes bounds a hello or a refusal.
	maxControlBytes = 1 << 20
)

// uplink is the node's end of a link to one replica.
type uplink struct {
	*runner
	replica string
	session *yamux.Session
	control *stream
	asides  chan []byte
	// repeat has all the lists sent again, in case the console refused them.
	repeat atomic.Bool
	// relistings counts the calls that made a server announce new lists, and relisted is the last to be listed.
	relistings, relisted atomic.Int64
}

// hear reads the console's next hello, and acts on it.
func (u *uplink) hear() (Hello, error) {
	k, body, err := u.control.receive(maxControlBytes)
	if err != nil {
		return Hello{}, errors.New("the connection ended")
	} else if k == kindRefusal {
		return Hello{}, errors.New("the console ended the link: " + plain.Line(string(body), 400))
	}
	hello, err := decode[Hello](body)
	if err == nil {
		u.heed(hello)
	}
	return hello, err
}

// serve runs the link until it ends, and says why it did.
func (u *uplink) serve(ctx context.Context) (err error) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = u.session.Close() })
	workers.Go(func() { u.keepTelling(ctx) })
	workers.Go(func() {
		for {
			s, err := u.session.AcceptStream()
			if err != nil {
				return
			}
			workers.Go(func() { u.obey(ctx, &stream{Stream: s}) })
		}
	})
	for err == nil {
		var hello Hello
		if hello, err = u.hear(); err == nil {
			u.replicas.hear(u.replica, hello.Replicas)
		}
	}
	return err
}

// told is what the console knows of one server.
type told struct {
	instance int64
	offers   upstream.Offers
	report   upstream.Report
	// seq is that of the last line sent of log.
	log *upstream.Log
	seq int64
}

// keepTelling sends whatever differs from what it last sent, so a slow console skips to the present.
func (u *uplink) keepTelling(ctx context.Context) {
	changed, stop := u.manager.Changed.Watch()
	defer stop()
	ticks := time.NewTicker(logEvery)
	defer ticks.Stop()
	var declared *hosting
	known := map[string]*told{}
	// A send that fails ends the stream, and so the link.
	for {
		if now := u.hosting.Load(); now != declared {
			declared = now
			_ = u.control.sendValue(kindRoster, now.roster)
			maps.DeleteFunc(known, func(name string, _ *told) bool { return now.byName[name] == nil })
		}
		repeat, relisted := u.repeat.Swap(false), u.relisted.Swap(0)
		for name, l := range declared.byName {
			if known[name] = cmp.Or(known[name], &told{}); known[name].instance != l.Instance || repeat {
				known[name] = &told{instance: l.Instance, log: known[name].log, seq: known[name].seq}
			}
			u.tell(l, known[name])
		}
		if relisted > 0 {
			_ = u.control.sendValue(kindRelisted, relisted)
		}
		time.Sleep(reportGap)
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return
			case aside := <-u.asides:
				_ = u.control.send(kindAside, aside)
			case <-changed:
				waiting = false
			case <-ticks.C:
				waiting = false
			}
		}
	}
}

func (u *uplink) tell(l *local, known *told) {
	// The status is read first and sent last, so that no server is connected before it has its tools.
	now, offers := l.live.Report(), l.live.Offers()
	relisted := !maps.Equal(offers, known.offers)
	if known.offers = offers; relisted {
		_ = u.control.sendValue(kindListings, listings{l.Name, offers.Listings()})
	}
	if known.log != l.live.Log {
		known.log, known.seq = l.live.Log, 0 // the server was removed and added again
	}
	lines := l.live.Log.After(known.seq)
	if now == known.report && len(lines) == 0 && !relisted {
		return
	}
	for i, line := range lines {
		lines[i].Text, known.seq = l.veil.text(line.Text), line.Seq
	}
	known.report, now.Status = now, l.veil.status(now.Status)
	_ = u.control.sendValue(kindReport, report{l.Name, now, lines})
}

// aside returns an upstream.Caller's Aside.
func (u *uplink) aside(to asideAddress) func(string, wire.Object) {
	return func(method string, params wire.Object) {
		select {
		case u.asides <- wire.Request(wire.Encode(to), method, params):
		default:
		}
	}
}
