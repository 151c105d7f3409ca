package bridge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// console is the HTTP side of the bridge. It is safe for concurrent use.
type console struct {
	http   http.Client
	token  string
	locate func() string
	base   atomic.Pointer[string]
	// session and version are a legacy client's, from initialize.
	session, version atomic.Pointer[string]
	// mirrors holds, by tool, the arguments that a modern request repeats in headers.
	mirrors sync.Map
}

func newConsole(options Options) *console {
	c := &console{token: options.Token, locate: options.Locate}
	c.http.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64}
	c.base.Store(new(""))
	c.session.Store(new(""))
	c.version.Store(new(""))
	return c
}

var errAway = errors.New("the console is not running")

// do makes one HTTP request. errAway means that nothing was sent.
func (c *console) do(ctx context.Context, method string, body []byte, header http.Header) (*http.Response, error) {
	if *c.base.Load() == "" {
		c.base.Store(new(c.locate()))
	}
	base := *c.base.Load()
	if base == "" {
		return nil, errAway
	}
	request, err := http.NewRequestWithContext(ctx, method, base+"/mcp", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("Authorization", "Bearer "+c.token)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	if session := *c.session.Load(); session != "" && header.Get(wire.VersionHeader) == "" {
		header.Set(wire.SessionHeader, session)
		header.Set(wire.VersionHeader, *c.version.Load())
	}
	response, err := c.http.Do(request)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		c.base.Store(new(""))
		return nil, fmt.Errorf("%w at %s", errAway, base)
	}
	return response, err
}

func (c *console) headers(m wire.Message) http.Header {
	header := http.Header{}
	version := m.Params.Open("_meta").Text(mcp.MetaKeyProtocolVersion)
	if version < wire.Modern {
		return header
	}
	header.Set(wire.VersionHeader, version)
	var mirror []wire.ParamHeader
	if learnt, ok := c.mirrors.Load(m.Params.Text("name")); ok && m.Method == wire.CallTool {
		mirror = learnt.([]wire.ParamHeader)
	}
	wire.SetModernHeaders(header, m.Method, m.Params, mirror)
	return header
}

// exchange posts a message and returns its reply, if it has one. Whatever comes before goes to hear.
func (c *console) exchange(ctx context.Context, m wire.Message, line []byte, hear func([]byte)) (wire.Reply, error) {
	reply, err := c.post(ctx, m, line, hear)
	if m.Method == wire.CallTool && reply.Code() == mcp.CodeHeaderMismatch {
		// A stdio client knows nothing of headers. The call was refused unsent, so it can go again with them.
		c.learnMirrors(ctx, m.Params.Get("_meta"))
		return c.post(ctx, m, line, hear)
	}
	return reply, err
}

func (c *console) learnMirrors(ctx context.Context, meta wire.Raw) {
	list := wire.Message{ID: wire.Raw("1"), Method: wire.ListTools, Params: wire.Object{{Name: "_meta", Value: meta}}}
	reply, _ := c.post(ctx, list, wire.Request(list.ID, list.Method, list.Params), func([]byte) {})
	for _, raw := range wire.Elements(reply.Fields.Get("tools")) {
		tool := wire.Open(raw)
		mirror, _ := wire.ParamHeaders(tool.Get("inputSchema"))
		c.mirrors.Store(tool.Text("name"), mirror)
	}
}

func (c *console) post(ctx context.Context, m wire.Message, line []byte, hear func([]byte)) (wire.Reply, error) {
	response, err := c.do(ctx, http.MethodPost, line, c.headers(m))
	for began := time.Now(); errors.Is(err, errAway) && time.Since(began) < patience && pause(ctx, retryEvery); {
		response, err = c.do(ctx, http.MethodPost, line, c.headers(m))
	}
	if errors.Is(err, errAway) {
		return wire.Reply{}, fmt.Errorf("%w, so nothing was sent; start it with `console serve`", err)
	} else if err != nil {
		return wire.Reply{}, fmt.Errorf("the connection to the console broke, outcome unknown: %s", err.Error())
	}
	defer response.Body.Close()
	reply, err := readReply(response, m.Method != "" && m.ID != nil, hear)
	if m.Method == wire.Initialize && reply.Result != nil {
		c.version.Store(new(reply.Fields.Text("protocolVersion")))
		c.session.Store(new(response.Header.Get(wire.SessionHeader)))
	}
	return reply, err
}

func isStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

func readReply(response *http.Response, isRequest bool, hear func([]byte)) (wire.Reply, error) {
	if !isStream(response) {
		body, err := wire.ReadAll(response.Body, response.ContentLength, maxMessage)
		if m, _ := wire.Parse(body); m.IsReply() || response.StatusCode == http.StatusAccepted {
			return m.Reply, nil
		}
		return wire.Reply{}, cmp.Or(err, fmt.Errorf("the console answered HTTP %d: %s", response.StatusCode, plain.Gist(body)))
	}
	for events := wire.NewEventReader(response.Body, 4<<10, maxMessage); ; {
		_, data, err := events.Event()
		if err != nil && isRequest {
			return wire.Reply{}, errors.New("the console closed the stream before it answered, outcome unknown")
		} else if err != nil {
			return wire.Reply{}, err
		}
		if m, _ := wire.Parse(data); m.IsReply() && isRequest {
			return m.Reply, nil
		}
		hear(data)
	}
}

// stream reads the GET stream until it ends. opened is called once it is open.
func (c *console) stream(ctx context.Context, hear func([]byte), opened func()) (refused bool) {
	response, err := c.do(ctx, http.MethodGet, nil, http.Header{})
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if isStream(response) {
		opened()
		_, _ = readReply(response, false, hear)
	}
	return response.StatusCode == http.StatusUnauthorized
}

// goodbye lets the console forget a legacy client now, and not at its expiry.
func (c *console) goodbye() {
	if *c.session.Load() == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if response, err := c.do(ctx, http.MethodDelete, nil, http.Header{}); err == nil {
		_ = response.Body.Close()
	}
}
