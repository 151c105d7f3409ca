// Package bridge carries a stdio MCP client's messages to the console's /mcp
// and back. It outlasts a restart of the console, and never repeats a request
// that may have arrived.
package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/wire"
)

const (
	// maxMessage is only a backstop: the console applies the limit that its admin set.
	maxMessage = 1 << 30
	// patience is how long a request waits for a console that is away.
	patience = 20 * time.Second
)

// Options say where the two ends are.
type Options struct {
	In    io.Reader
	Out   io.Writer
	Token string
	// Locate returns the console's base URL, or "" if it is not running.
	Locate func() string
}

type bridge struct {
	console *console
	// requests counts those in flight, and streams what lasts as long as the client.
	requests, streams sync.WaitGroup

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	cancels map[string]context.CancelFunc
	// standing holds the requests whose effect a restarted console has forgotten.
	standing map[string]wire.Message
}

// Run bridges until the input or ctx ends.
func Run(ctx context.Context, options Options) error {
	b := &bridge{
		console: newConsole(options), out: options.Out,
		cancels: map[string]context.CancelFunc{}, standing: map[string]wire.Message{},
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- b.read(ctx, options.In) }()
	select {
	case <-ctx.Done():
		return nil // a read of stdin cannot be interrupted
	case err := <-ended:
		b.requests.Wait() // the console bounds each with its timeout
		cancel()
		b.streams.Wait()
		b.console.goodbye()
		return err
	}
}

func (b *bridge) read(ctx context.Context, in io.Reader) error {
	for lines := wire.NewReader(in, 64<<10, maxMessage); ; {
		line, err := lines.Line()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			b.takeLine(ctx, line)
		}
	}
}

// takeLine splits a batch, so that each of its requests can be cancelled and is sure of a reply.
// One that the console would refuse goes whole, for it to say why.
func (b *bridge) takeLine(ctx context.Context, line []byte) {
	var batch []wire.Raw
	if wire.Raw(line).Kind() == '[' && *b.console.version.Load() <= wire.LastBatching {
		batch = wire.Elements(line)
	}
	if len(batch) == 0 || len(batch) > wire.MaxBatch {
		b.take(ctx, line, &b.requests, b.write)
		return
	}
	var members sync.WaitGroup
	replies := make([]wire.Raw, len(batch))
	for i, member := range batch {
		if member.Kind() == '[' {
			replies[i] = wire.Response(nil, wire.Fail(jsonrpc.CodeInvalidRequest, "Invalid request: a batch cannot hold another"))
			continue
		}
		b.take(ctx, member, &members, func(reply []byte) { replies[i] = reply })
	}
	b.requests.Go(func() {
		members.Wait()
		if replies = slices.DeleteFunc(replies, func(reply wire.Raw) bool { return reply == nil }); len(replies) > 0 {
			b.write(wire.Array(replies))
		}
	})
}

// take passes on one message. What cannot be parsed goes too: the console says what is wrong with it.
func (b *bridge) take(ctx context.Context, line []byte, requests *sync.WaitGroup, answer func([]byte)) {
	m, _ := wire.Parse(line)
	switch m.Method {
	case wire.Cancelled:
		b.mu.Lock()
		defer b.mu.Unlock()
		if cancel := b.cancels[string(m.Params.Get("requestId"))]; cancel != nil {
			cancel() // the console takes a closed request as a cancelled one, in either era
		}
	case wire.Initialize:
		// Whatever follows needs the session id that this brings.
		if b.forward(ctx, m, line, answer) {
			b.streams.Go(func() { b.holdStream(ctx) })
		}
	case wire.Listen:
		ctx, done := b.cancellable(ctx, m.ID)
		b.streams.Go(func() { defer done(); b.holdListen(ctx, m, line) })
	default:
		ctx, done := b.cancellable(ctx, m.ID)
		requests.Go(func() { defer done(); b.forward(ctx, m, line, answer) })
	}
}

func (b *bridge) cancellable(ctx context.Context, id wire.Raw) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancels[string(id)] = cancel
	return ctx, func() {
		cancel()
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.cancels, string(id))
	}
}

// forward sends a message, and sees that a request gets exactly one reply. It
// reports whether that was a result.
func (b *bridge) forward(ctx context.Context, m wire.Message, line []byte, answer func([]byte)) bool {
	reply, err := b.console.exchange(ctx, m, line, b.write)
	if err != nil && !errors.Is(err, io.EOF) { // a stream that owes no reply may just end
		reply = wire.Fail(jsonrpc.CodeInternalError, "%v", err)
	}
	if ctx.Err() != nil || reply.Result == nil && reply.Error == nil || m.ID == nil && m.Method != "" || m.IsReply() {
		return false
	}
	if reply.Error == nil {
		b.remember(m)
	}
	answer(wire.Response(m.ID, reply))
	return reply.Error == nil
}

func (b *bridge) write(message []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	_, _ = b.out.Write(append(wire.Flatten(message), '\n')) // a client that has gone closes stdin too
}
