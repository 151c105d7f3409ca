package node

import (
	"bytes"
	"io"
	"net"
	"slices"
	"testing"
	"time"
)

func TestBatchedSendsAllThatWasWrittenBeforeItCloses(t *testing.T) {
	near, far := net.Pipe()
	text := bytes.Repeat([]byte("0123456789"), 50_000)
	go func() {
		b := newBatched(near)
		for part := range slices.Chunk(text, 4097) {
			_, _ = b.Write(part)
		}
		_ = b.SetWriteDeadline(time.Now())
		_ = b.Close()
	}()
	if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, text) {
		t.Fatalf("got %d of %d bytes: %v", len(got), len(text), err)
	}
}

func TestBatchedHoldsLittleForAReaderThatHasStalled(t *testing.T) {
	near, _ := net.Pipe()
	b, written := newBatched(near), make(chan int)
	go func() {
		total := 0
		for n := 1; n > 0; total += n {
			n, _ = b.Write(make([]byte, 1024))
		}
		written <- total
	}()
	b.mu.Lock()
	for len(b.pending) < batchBytes {
		b.moved.Wait()
	}
	b.mu.Unlock()
	_ = b.Close()
	if total := <-written; total > 2*batchBytes {
		t.Fatalf("it took %d bytes", total)
	}
}
