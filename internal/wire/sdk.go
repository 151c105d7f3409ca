package wire

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Port connects a go-sdk client or server to raw messages. The SDK decides
// handshakes and versions through it, and never sees a relayed payload.
type Port struct {
	written func(ctx context.Context, message Message) error
	inbox   chan jsonrpc.Message
	closed  chan struct{}
	once    sync.Once
}

// NewPort calls written with each message that the SDK sends.
func NewPort(written func(ctx context.Context, message Message) error) *Port {
	return &Port{written: written, inbox: make(chan jsonrpc.Message, 1), closed: make(chan struct{})}
}

// Deliver hands the SDK one encoded message.
func (p *Port) Deliver(data []byte) error {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return err
	}
	select {
	case p.inbox <- message:
		return nil
	case <-p.closed:
		return io.ErrClosedPipe
	}
}

// Connect implements mcp.Transport.
func (p *Port) Connect(context.Context) (mcp.Connection, error) { return p, nil }

// SessionID implements mcp.Connection.
func (p *Port) SessionID() string { return "" }

// Read implements mcp.Connection.
func (p *Port) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-p.inbox:
		return message, nil
	case <-p.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements mcp.Connection.
func (p *Port) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	parsed, err := Parse(data)
	if err != nil {
		return err
	}
	return p.written(ctx, parsed)
}

// Close implements mcp.Connection.
func (p *Port) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}
