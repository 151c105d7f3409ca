package store

import (
	"fmt"
	"sync/atomic"
	"time"
)

// stamp scans Unix milliseconds into a time.
type stamp time.Time

func (t *stamp) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if ms != 0 {
		*t = stamp(time.UnixMilli(ms))
	}
	return nil
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// clock hands out ids that are times in microseconds, and never the same one twice.
type clock struct{ last atomic.Int64 }

// skipTo makes later ids higher than this one.
func (c *clock) skipTo(id int64) {
	for last := c.last.Load(); last < id && !c.last.CompareAndSwap(last, id); {
		last = c.last.Load()
	}
}

func (c *clock) next() int64 {
	for {
		last := c.last.Load()
		if id := max(last+1, time.Now().UnixMicro()); c.last.CompareAndSwap(last, id) {
			return id
		}
	}
}
