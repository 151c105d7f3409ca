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
		// A beat that fails is not heard, and the lease runs out.
		if listening && c.send(c.life, to, f) != nil {
			c.pause()
		}
	}
}

// note takes another replica's beat or goodbye.
func (c *Cluster) note(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, before := Peer{f.From, f.Name, f.Digest}, c.peers[f.From]
	if before != nil && (f.Kind == goodbye || before.connection != 0 && before.connection != f.Connection) {
		c.drop(f.From)
	}
	if f.Kind == goodbye {
		return
	}
	if c.peers[f.From] = (&peer{now, time.Now(), f.Connection}); before == nil || before.Peer != now {
		c.options.Changed()
	}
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
		if !slices.Contains(connected, id) && time.Since(p.heard) > lease {
			c.drop(id)
		}
	}
	// Who was there before this replica began to listen has not been heard yet.
	for _, id := range connected {
		if !c.listening && id != c.id {
			c.peers[id] = &peer{Peer: Peer{ID: id}, heard: time.Now()}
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
