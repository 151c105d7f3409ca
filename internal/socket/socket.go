// Package socket makes short reads and writes on TCP connections cheaper.
//
// Go's sockets never block, yet the runtime treats each read and write as if it
// might: when one is slow, it hands the processor to another thread, and then
// polls for more such cases every 20 µs. On Linux these connections tell it nothing.
package socket

import (
	"context"
	"net"
)

// Listener accepts tuned connections.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) { return tune(l.Listener.Accept()) }

// DialFunc opens a connection. Tests that run on a clock of their own give one that stays in memory.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer makes tuned connections.
type Dialer net.Dialer

// DialContext is that of net.Dialer.
func (d *Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return tune((*net.Dialer)(d).DialContext(ctx, network, address))
}
