package auth

import (
	"net/netip"
	"sync"
	"time"
)

// guesser is whose password is tried, and from where. A part that is zero stands for any.
type guesser struct {
	name string
	from netip.Prefix
}

// throttle allows a few wrong passwords a minute. One address cannot use up a
// name's allowance, so a stranger cannot lock its owner out.
type throttle struct {
	mu      sync.Mutex
	since   time.Time
	guesses map[guesser]int
}

// allowances are the counts that a guess adds to, with the limit of each.
func allowances(name string, address netip.Addr) map[guesser]int {
	// An IPv6 host has a /64 to itself, and addresses that are not known share one allowance.
	from, _ := address.Prefix(min(address.BitLen(), 64))
	if !from.IsValid() {
		from = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	name = Hash(name)
	return map[guesser]int{{name, from}: 10, {from: from}: 50, {name: name}: 50}
}

// admit counts a guess, unless it is over a limit.
func (t *throttle) admit(limits map[guesser]int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) > time.Minute {
		t.since, t.guesses = time.Now(), map[guesser]int{}
	}
	for who, limit := range limits {
		if t.guesses[who] >= limit {
			return false
		}
	}
	for who := range limits {
		t.guesses[who]++
	}
	return true
}

// refund takes back a guess that was right.
func (t *throttle) refund(limits map[guesser]int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for who := range limits {
		t.guesses[who] = max(0, t.guesses[who]-1)
	}
}
