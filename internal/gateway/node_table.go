package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"mcpconsole/internal/config"
	"mcpconsole/internal/node"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// nodeLinks are the nodes that are connected to this replica.
type nodeLinks struct {
	// stale is set while a revoked node's servers are still laid out. It is guarded by Gateway.writing.
	stale bool
	// expected is nil but for the moments after a start.
	expected atomic.Pointer[expectedNodes]

	mu     sync.Mutex
	byName map[string]nodeLink
	// refusals holds, by token hash, why a link was last ended here.
	refusals map[string]string
	// closed is set once no more links may begin, and serving counts those that have.
	closed  bool
	serving sync.WaitGroup
	ends    map[*node.Link]context.CancelFunc
}

type nodeLink struct {
	*node.Link
	tokenHash string
}

func (n *nodeLinks) of(row store.Node) (link *node.Link, refusal string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if held := n.byName[row.Name]; held.tokenHash == row.TokenHash {
		link = held.Link
	}
	return link, n.refusals[row.TokenHash]
}

func (n *nodeLinks) all() map[string]nodeLink {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.byName)
}

func (n *nodeLinks) change(work func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byName == nil {
		n.byName, n.refusals, n.ends = map[string]nodeLink{}, map[string]string{}, map[*node.Link]context.CancelFunc{}
	}
	work()
}

func (n *nodeLinks) isClosed() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.closed
}

// close ends every link, and waits for that.
func (n *nodeLinks) close() {
	n.change(func() {
		n.closed = true
		for _, end := range n.ends {
			end()
		}
	})
	n.serving.Wait()
}

// servers returns the servers of every connected node, in a steady order.
func (n *nodeLinks) servers(doc *config.Document) (all []*server) {
	links := n.all()
	for _, name := range slices.Sorted(maps.Keys(links)) {
		for _, hosted := range links[name].Roster().Servers {
			s := nodeServer(doc, hosted.Live.Name, hosted.Entry)
			s.live, s.hosted = hosted.Live, hosted
			all = append(all, s)
		}
	}
	return all
}

func nodeServer(doc *config.Document, name string, declared config.Entry) *server {
	entry := &config.Server{Name: name, Entry: withSwitches(doc, name, declared), Raw: wire.Encode(declared)}
	return &server{Server: policy.Server{Name: name, Entry: &entry.Entry}, config: entry}
}
