package wire

import (
	"io"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const pageBytes = 32 << 10

var pages = sync.Pool{New: func() any { return new([pageBytes]byte) }}

// pile gathers a message of unknown length on pages that are used again, so
// that the only garbage is the message itself.
type pile struct {
	pages []*[pageBytes]byte
	size  int
}

// room returns the free part of the last page, which is never empty.
func (p *pile) room() []byte {
	if p.size == len(p.pages)*pageBytes {
		p.pages = append(p.pages, pages.Get().(*[pageBytes]byte))
	}
	return p.pages[len(p.pages)-1][p.size%pageBytes:]
}

func (p *pile) add(data []byte) {
	for len(data) > 0 {
		n := copy(p.room(), data)
		p.size, data = p.size+n, data[n:]
	}
}

// fill reads until the input ends or the pile is over limit.
func (p *pile) fill(in io.Reader, limit int) error {
	for p.size <= limit {
		n, err := in.Read(p.room())
		if p.size += n; err == io.EOF {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// part returns a copy of the bytes from one offset up to another.
func (p *pile) part(from, to int) []byte {
	data := allocate(to - from)
	for at := from; at < to; {
		at += copy(data[at-from:], p.pages[at/pageBytes][at%pageBytes:])
	}
	return data
}

func (p *pile) release() {
	for _, page := range p.pages {
		pages.Put(page)
	}
}

const (
	largeMessage = 512 << 10
	// scanFactor is how many bytes a collection may scan for each that it is expected to free.
	scanFactor = 4
)

// uncollected is the size of the large messages since allocate last collected.
var uncollected atomic.Int64

// allocate makes room for a message. Left alone, the collector lets several large
// ones lie dead, so it is run first whenever that costs little beside what it frees.
func allocate(size int) []byte {
	if size >= largeMessage {
		cost := []metrics.Sample{{Name: "/gc/scan/total:bytes"}}
		metrics.Read(cost)
		if earlier := uncollected.Load(); uint64(earlier)*scanFactor > cost[0].Value.Uint64() && uncollected.CompareAndSwap(earlier, 0) {
			runtime.GC()
		}
		uncollected.Add(int64(size))
	}
	return make([]byte, size)
}
