package socket

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
)

func pair(t *testing.T) (dialled, accepted net.Conn, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer listener.Close()
	if dialled, err = new(Dialer).DialContext(t.Context(), "tcp", listener.Addr().String()); err == nil {
		accepted, err = Listener{listener}.Accept()
	}
	return dialled, accepted, func() { _, _ = dialled.Close(), accepted.Close() }, err
}

func TestConnectionsKeepTheContractOfNet(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) { return pair(t) })
}

func TestErrorsAreThoseOfNet(t *testing.T) {
	dialled, accepted, stop, err := pair(t)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if err := errors.Join(accepted.(interface{ SetLinger(int) error }).SetLinger(0), accepted.Close()); err != nil {
		t.Fatal(err)
	}
	for conn, want := range map[net.Conn]error{dialled: syscall.ECONNRESET, accepted: net.ErrClosed} {
		_, err := conn.Read(make([]byte, 1))
		if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "read" || !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
