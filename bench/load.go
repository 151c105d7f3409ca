package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"mcpconsole/internal/wire"
)

// work is one kind of request.
type work struct {
	clients int
	modern  bool
	// bytes asks for a result of that size, and tools for a list of that many. With neither, it is an echo.
	bytes, tools int
}

// client is one MCP client on one connection. It writes requests by hand, to leave the cores to the gateway.
type client struct {
	work
	side    *side
	conn    net.Conn
	in      *bufio.Reader
	events  *events
	headers string
	out     []byte
	body    bytes.Buffer
	sent    int
}

func dial(s *side, w work) (*client, error) {
	address, err := url.Parse(s.url)
	if err != nil {
		return nil, err
	} else if !net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address", s.url)
	}
	c := &client{work: w, side: s}
	if c.conn, err = net.Dial("tcp", address.Host); err != nil {
		return nil, err
	}
	if s.sse {
		if c.events, address, err = openEvents(s, address); err != nil {
			return nil, err
		}
	}
	c.in = bufio.NewReaderSize(c.conn, 64<<10)
	c.headers = "POST " + address.RequestURI() + " HTTP/1.1\r\nHost: " + address.Host +
		"\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
	if s.token != "" {
		c.headers += "Authorization: Bearer " + s.token + "\r\n"
	}
	if w.modern {
		c.headers += "Mcp-Protocol-Version: " + wire.Modern + "\r\nMcp-Method: tools/call\r\nMcp-Name: " + s.prefix + "echo\r\n"
		return c, nil
	}
	header, err := c.post([]byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":` + capabilities + `,"clientInfo":{"name":"bench","version":"1"}}}`))
	if c.headers += "Mcp-Protocol-Version: 2025-06-18\r\n"; header.Get(wire.SessionHeader) != "" {
		c.headers += "Mcp-Session-Id: " + header.Get(wire.SessionHeader) + "\r\n"
	}
	if err == nil {
		_, err = c.post([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	return c, err
}

// capabilities are a real client's, which cost a gateway more than none.
const capabilities = `{"elicitation":{},"roots":{}}`

func (c *client) close() {
	if _ = c.conn.Close(); c.events != nil {
		_ = c.events.Close()
	}
}

func (c *client) post(body []byte) (http.Header, error) {
	c.out = append(fmt.Appendf(c.out[:0], "%sContent-Length: %d\r\n\r\n", c.headers, len(body)), body...)
	if _, err := c.conn.Write(c.out); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err = c.body.ReadFrom(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("HTTP %d: %.300s", response.StatusCode, c.body.Bytes())
	}
	if err == nil && c.events != nil && bytes.Contains(body, []byte(`"id":`)) {
		var reply []byte
		reply, err = c.events.reply()
		c.body = *bytes.NewBuffer(reply)
	}
	return response.Header, err
}

// request makes one request, and checks that the reply is its own and whole.
func (c *client) request() error {
	c.sent++
	method, meta := wire.CallTool, ""
	if c.modern {
		meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + capabilities +
			`,"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}`
	}
	want, times := fmt.Sprintf(`"text":"call %d of %p"`, c.sent, c), 1
	params := fmt.Sprintf(`{"name":"%secho","arguments":{%s}%s}`, c.side.prefix, want, meta)
	if c.bytes > 0 {
		params, want, times = fmt.Sprintf(`{"name":"%sbig","arguments":{"bytes":%d}}`, c.side.prefix, c.bytes), `real text.\n`, c.bytes/len(line)
	} else if c.tools > 0 {
		method, params, want, times = wire.ListTools, "{}", `"inputSchema"`, c.tools
	}
	if _, err := c.post(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.sent, method, params)); err != nil {
		return err
	}
	if reply := c.body.Bytes(); bytes.Count(reply, []byte(want)) != times || !bytes.Contains(reply, fmt.Appendf(nil, `"id":%d`, c.sent)) {
		return fmt.Errorf("%s gave a wrong reply: %.300s", c.side.name, reply)
	}
	return nil
}

const longestRound = 2 * time.Minute

// sample is the outcome of one round.
type sample struct {
	cpu, besideCPU, latency time.Duration
	perSecond               float64
}

// load keeps every client busy for a time, which also bounds it.
func load(s *side, w work, length time.Duration) (sample, error) {
	clients := make([]*client, w.clients)
	for i := range clients {
		c, err := dial(s, w)
		if err != nil {
			return sample{}, fmt.Errorf("%s: %w", s.name, err)
		}
		defer c.close()
		clients[i] = c
	}
	latencies, errs := make([][]time.Duration, w.clients), make([]error, w.clients)
	before, err := cpuTime(s.pid)
	besideBefore, began := s.beside.cpuTime(), time.Now()
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() {
			errs[i] = c.conn.SetDeadline(began.Add(longestRound))
			for now := began; errs[i] == nil && now.Sub(began) < length; now = time.Now() {
				errs[i] = c.request()
				latencies[i] = append(latencies[i], time.Since(now))
			}
		})
	}
	running.Wait()
	elapsed, all := time.Since(began), slices.Concat(latencies...)
	after, afterErr := cpuTime(s.pid)
	if err := errors.Join(append(errs, err, afterErr)...); err != nil {
		return sample{}, err
	}
	count := time.Duration(len(all))
	return sample{
		cpu: (after - before) / count, besideCPU: (s.beside.cpuTime() - besideBefore) / count,
		latency: median(all), perSecond: float64(count) / elapsed.Seconds(),
	}, nil
}
