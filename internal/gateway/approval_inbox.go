package gateway

import (
	"slices"
	"sync"

	"mcpconsole/store"
)

// held is an approval with what answering it needs. Whoever takes it out of the
// inbox settles it, so it is settled exactly once.
type held struct {
	Approval
	grant store.Grant
	// refusal gets one value: empty if the call may run.
	refusal chan string
	// lapsed says why the call can no longer be allowed, once that is so.
	lapsed func() string
}

type inbox struct {
	mu      sync.Mutex
	waiting []*held
}

func (b *inbox) put(h *held) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, h)
}

func (b *inbox) take(match func(*held) bool) *held {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.waiting, match)
	if i < 0 {
		return nil
	}
	h := b.waiting[i]
	b.waiting = slices.Delete(b.waiting, i, i+1)
	return h
}

func (b *inbox) list() []Approval {
	b.mu.Lock()
	defer b.mu.Unlock()
	approvals := []Approval{}
	for _, h := range b.waiting {
		approvals = append(approvals, h.Approval)
	}
	return approvals
}

func (b *inbox) holds(id string) bool {
	return slices.ContainsFunc(b.list(), func(a Approval) bool { return a.ID == id })
}

// withdraw refuses every call that a user's sessions have waiting.
func (b *inbox) withdraw(ownerID, refusal string) {
	theirs := func(h *held) bool { return h.OwnerID == ownerID }
	for h := b.take(theirs); h != nil; h = b.take(theirs) {
		h.refusal <- refusal
	}
}
