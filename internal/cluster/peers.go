package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/store"
)

const (
	beatEvery = 300 * time.Millisecond
	// silence is how long a replica that is still connected may say nothing before it counts as gone.
	silence = 5 * time.Second
)

// Peer is another replica.
type Peer struct {
	ID, Name string
	// Digest is what it last advertised.
	Digest string
}

type peer struct {
	Peer
	heard      time.Time
	connection int
}

// Peers lists the other replicas, oldest first.
func (c *Cluster) Peers() (peers []Peer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.peers {
		peers = append(peers, p.Peer)
	}
	slices.SortFunc(peers, func(a, b Peer) int { return strings.Compare(a.ID, b.ID) })
	return peers
}

// Eldest is the replica that has run longest, which all agree on.
func (c *Cluster) Eldest() string {
	if peers := c.Peers(); len(peers) > 0 && peers[0].ID < c.id {
		return peers[0].ID
	}
	return c.id
}

// Advertise tells the others a digest of what they may ask this replica for, so that they ask only when it is new.
func (c *Cluster) Advertise(digest string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.digest != digest {
		c.digest = digest
		notify.Wake(c.beatNow)
	}
}

func (c *Cluster) keepBeating() {
	ticks := time.NewTicker(beatEvery)
	defer ticks.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.beatNow:
		case <-ticks.C:
			c.dropSilent()
		}
		c.mu.Lock()
		f, to := frame{Kind: beat, Name: c.options.Name, Digest: c.digest, Sent: c.now(), Connection: c.connections}, store.Everyone
		listening := c.listening
		c.mu.Unlock()
		if c.options.Guest {
			to = c.id
		}
		if !listening {
			continue
		}
		// A beat that fails is not heard, and the lease runs out.
		if err := c.send(c.life, to, f); err == nil {
			c.unsent.Store(nil)
		} else {
			if c.unsent.Swap(&err) == nil && c.life.Err() == nil {
				c.options.Logger.Error("cannot send to the database; calls are refused while that lasts", "error", err)
			}
			c.pause()
		}
	}
}

// note takes another replica's beat or goodbye.
func (c *Cluster) note(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := (Peer{f.From, f.Name, f.Digest}); f.Kind == goodbye {
		c.drop(f.From)
	} else if p := c.meet(f.From, f.Connection); p != nil && p.Peer != now {
		p.Peer = now
		c.options.Changed()
	}
}

// meet notes a sign of life. It returns nil for one from a connection that has been replaced. It needs c.mu.
func (c *Cluster) meet(id string, connection int) *peer {
	p := c.peers[id]
	if p != nil && connection < p.connection {
		return nil
	} else if p != nil && connection > p.connection {
		c.drop(id)
	}
	if c.peers[id] == nil {
		p = &peer{Peer: Peer{ID: id}, connection: connection}
		c.peers[id] = p
		c.options.Changed()
	}
	p.heard = time.Now()
	return p
}

// dropSilent asks the database about a replica that is past its lease. One that was killed is not connected.
func (c *Cluster) dropSilent() {
	c.mu.Lock()
	late := false
	for id, p := range c.peers {
		// The silence of others means nothing to a replica that does not hear itself.
		if quiet := c.began.Add(c.heard).Sub(p.heard); quiet > silence {
			c.drop(id)
		} else if quiet > lease {
			late = true
		}
	}
	c.mu.Unlock()
	if late {
		ctx, cancel := context.WithTimeout(c.life, patience)
		defer cancel()
		_ = c.census(ctx) // silence settles it otherwise
	}
}

func (c *Cluster) census(ctx context.Context) error {
	connected, err := c.channel.Listeners(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, p := range c.peers {
		if connected[id] == store.Unlisted && time.Since(p.heard) > lease {
			c.drop(id)
		}
	}
	// Who was there before this replica began to listen has not been heard yet.
	for id, connection := range connected {
		if !c.listening && id != c.id {
			c.meet(id, connection)
		}
	}
	return nil
}

// drop forgets a replica, with what it asked and was asked. It needs c.mu.
func (c *Cluster) drop(id string) {
	delete(c.peers, id)
	for _, q := range c.asked {
		q.settle(id, nil)
	}
	for key, cancel := range c.serving {
		if key[0] == id {
			cancel()
		}
	}
	c.options.Changed()
}
