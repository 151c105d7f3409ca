package upstream

import (
	"context"

	"mcpconsole/internal/wire"
)

// link carries messages over one transport. It passes what arrives to its
// conn's receive, and reports its own end to the conn's fail.
type link interface {
	// send hands over one message. It may be called from many goroutines.
	send(ctx context.Context, m *outgoing) error
	// ready is called once the handshake is done.
	ready()
	// close releases everything, and returns when that is done.
	close()
}

// outgoing is an encoded message, with what HTTP repeats in headers.
type outgoing struct {
	data    []byte
	version string
	method  string
	params  wire.Object
	mirror  []wire.ParamHeader
	// exchange awaits the reply, if the message is a request.
	exchange *exchange
}
