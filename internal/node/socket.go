package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"mcpconsole/internal/bearer"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// Path is where a node reaches the console.
const Path = "/node/link"

const (
	subprotocol = "mcp-console-node.1"
	// challenge tells the console's own refusal of a token from a proxy's.
	challenge = `Bearer realm="node"`
	// Each side pings every pingEvery, and gives the link up after silence for patience.
	pingEvery = 10 * time.Second
	patience  = 15 * time.Second
	// windowBytes is how much of a message may be sent for each round trip.
	windowBytes = 2 << 20
)

// socket closes without waiting for the other side to agree.
type socket struct {
	net.Conn
	ws *websocket.Conn
}

func (s socket) Close() error { return s.ws.CloseNow() }

func socketOf(ws *websocket.Conn) socket {
	return socket{websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws}
}

func multiplex(conn net.Conn, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (*yamux.Session, error) {
	settings := yamux.DefaultConfig()
	settings.KeepAliveInterval, settings.ConnectionWriteTimeout, settings.LogOutput = pingEvery, patience, io.Discard
	settings.MaxStreamWindowSize = windowBytes
	return side(conn, settings)
}

// Handler serves Path. admit checks the token, and returns what is to run the link.
func Handler(admit func(ctx context.Context, token string) (serve func(context.Context, *Link), err error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve, err := admit(r.Context(), bearer.Token(r.Header))
		if err == nil && r.Header.Get("Sec-WebSocket-Protocol") != subprotocol {
			err = fault.New(fault.Invalid, "This is not a WebSocket request of %s. A proxy must pass WebSockets on, and the node must run the console's version.", subprotocol)
		}
		if err != nil {
			if fault.Is(err, fault.Unauthorized) {
				w.Header().Set("WWW-Authenticate", challenge)
			}
			http.Error(w, fault.From(err).Message, fault.From(err).Code.HTTPStatus())
			return
		}
		ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}})
		if err != nil {
			return // Accept has answered
		}
		conn := newBatched(socketOf(ws))
		defer conn.Close()
		if session, err := multiplex(conn, yamux.Client); err == nil {
			defer session.Close()
			serve(r.Context(), &Link{session: session})
		}
	})
}

// InClear reports whether a token sent to a URL would cross a network unencrypted.
func InClear(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return !strings.EqualFold(u.Hostname(), "localhost") && (err != nil || !ip.IsLoopback())
}

func (o Options) checkURL() error {
	if u, err := url.Parse(o.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return fault.Field("url", "--url takes the console's address, such as https://console.example.com")
	} else if InClear(o.URL) && !o.AllowHTTP {
		return fault.Field("url", "%s is not encrypted, so the token and every call could be read on the way. Use https, or on a network that you trust, --allow-http.", o.URL)
	}
	return nil
}

var errRevoked = fault.New(fault.Unauthorized, "The console refuses this token: it is wrong, or has been revoked. `console node rotate-token NAME` makes a new one for a node that still exists.")

// client follows no redirect, which could lead the token elsewhere.
func (o Options) client() *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: o.dialBatched, DisableKeepAlives: true, TLSHandshakeTimeout: patience},
	}
}

func (o Options) dialBatched(ctx context.Context, network, address string) (net.Conn, error) {
	if o.Dial == nil {
		o.Dial = (&net.Dialer{Timeout: patience}).DialContext
	}
	conn, err := o.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return newBatched(conn), nil
}

func (o Options) dial(ctx context.Context) (*yamux.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ws, response, err := websocket.Dial(ctx, o.URL+Path, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient: o.client(), Subprotocols: []string{subprotocol}, HTTPHeader: http.Header{"Authorization": {"Bearer " + o.Token}},
	})
	switch request, failed := errors.AsType[*url.Error](err); {
	case err == nil:
		return multiplex(socketOf(ws), yamux.Server)
	case failed:
		return nil, request.Err
	case response == nil || response.Body == nil:
		return nil, err
	case response.Header.Get("WWW-Authenticate") == challenge:
		return nil, errRevoked
	}
	body, _ := wire.ReadAll(response.Body, 0, 1<<10)
	return nil, fmt.Errorf("HTTP %s in place of a WebSocket: %s", response.Status, plain.Gist(body))
}
