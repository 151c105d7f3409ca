package upstream

// rootsOf stands for one client's roots at one time.
type rootsOf struct {
	session string
	version int64
}

// heldRoots knows whose roots a legacy server was last given, as it may keep them.
// A server that never got any is never told of a change: it would ask, and might
// take a client's folders in place of its admin's. It is guarded by conn.mu.
type heldRoots struct {
	// told is the last change that the server heard of and did not ask about.
	given, told rootsOf
}

// outdated reports whether the server should hear of a change before this caller's request.
func (h *heldRoots) outdated(caller *Caller) bool {
	if caller == nil || h.given.session == "" {
		return false
	}
	now := rootsOf{caller.Session, caller.Roots}
	if now == h.given || now == h.told {
		return false
	}
	h.told = now
	return true
}

// askedForRoots makes the next request repeat the notice, if this question goes unanswered.
func (c *conn) askedForRoots() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roots.told = rootsOf{}
}

func (c *conn) gaveRoots(caller *Caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roots.given = rootsOf{caller.Session, caller.Roots}
}
