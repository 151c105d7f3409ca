package upstream

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/wire"
)

// receive routes what a server sent, and reports whether it was JSON-RPC.
// origin is the request on whose HTTP response it came, if any.
func (c *conn) receive(data []byte, origin *exchange) bool {
	if wire.Raw(data).Kind() == '[' {
		understood := false
		for _, item := range wire.Elements(data) {
			understood = item.Kind() == '{' && c.receive(item, origin) || understood
		}
		return understood
	}
	m, err := wire.Parse(data)
	switch {
	case err != nil:
		return false
	case m.IsReply():
		if ex := c.lookup(m.ID, true); ex != nil {
			c.deliver(ex, m)
		} else if origin != nil && wire.IsNull(m.ID) && m.Error != nil {
			c.deliver(origin, m)
		}
	case wire.IsNull(m.ID):
		m.ID = nil
		c.notified(m, origin)
	default:
		c.asked(m, origin)
	}
	return true
}

// lookup finds the exchange with an id, which some servers return as a string.
func (c *conn) lookup(id wire.Raw, replied bool) *exchange {
	number, err := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if replied {
		delete(c.audience.abandoned, number)
	}
	return c.exchanges[number]
}

// replyID finds the id at either end of a reply that cannot be parsed.
var replyID = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*"?(\d+)"?\s*,\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"` +
	`|"id"\s*:\s*"?(\d+)"?\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)

// malformed is unreadable for data that receive did not understand, which may be only noise.
func (c *conn) malformed(data []byte, origin *exchange) bool {
	_, err := wire.Parse(data)
	return err != nil && wire.Raw(data).Kind() == '{' && bytes.Contains(data, []byte(`"jsonrpc"`)) && c.unreadable(data, err, origin)
}

// unreadable fails the one request whose reply is oversized or malformed, so
// that it need not wait for its timeout. It reports whether there was one.
func (c *conn) unreadable(data []byte, cause error, origin *exchange) bool {
	if match := replyID.FindSubmatch(data); match != nil {
		origin = cmp.Or(c.lookup(append(bytes.Clone(match[1]), match[2]...), true), origin)
	}
	if origin == nil {
		c.log.add(SourceConsole, "Skipped a message from the server: "+cause.Error())
		return false
	}
	c.abort(origin, unreadableReply(cause))
	return true
}

func unreadableReply(cause error) *Failure {
	return failf(ActionLogs, remedyLogs, "The server's reply could not be read: %v", cause).sent()
}

func (c *conn) notified(m wire.Message, origin *exchange) {
	switch m.Method {
	case wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged:
		c.announce()
	case wire.Acknowledged:
		// Whatever changed before the stream opened was missed.
		if m.Params.Open("notifications").Get("resourceSubscriptions") == nil {
			c.announce()
		}
	case wire.ResourceUpdated:
		c.updated(m.Params)
	case wire.Cancelled:
		if q := c.question(m.Params.Get("requestId")); q != nil {
			q.withdraw(errTakenBack)
		} else if ex := c.lookup(m.Params.Get("requestId"), false); ex != nil && c.modern() && ex.timeout == 0 {
			c.deliver(ex, wire.Message{ID: m.Params.Get("requestId"), Reply: wire.Result(wire.Object{})}) // the end of a listen stream
		}
	case wire.Progress:
		if ex := c.lookup(m.Params.Get("progressToken"), false); ex != nil {
			c.deliver(ex, m)
		}
	default:
		if m.Method == wire.LogMessage {
			data := m.Params.Get("data")
			c.log.add(SourceServer, m.Params.Text("level")+": "+cmp.Or(wire.Text(data), string(data)))
		}
		if causes := c.causes(&m, origin); len(causes) > 0 {
			c.deliver(causes[len(causes)-1], m)
		} else if aside := c.soleListener(); aside != nil {
			aside(m.Method, m.Params)
		}
	}
}

var errNoCause = wire.Fail(jsonrpc.CodeInvalidRequest, "The console cannot tell which client this request is meant for")

func (c *conn) asked(m wire.Message, origin *exchange) {
	reply := wire.Result(wire.Object{})
	switch {
	case m.Method == wire.Ping:
	case wire.Capability(m.Method) == "":
		reply = wire.Fail(jsonrpc.CodeMethodNotFound, "The console does not relay %s", m.Method)
	default:
		if m.Method == wire.ListRoots {
			c.askedForRoots()
		}
		if causes := c.causes(&m, origin); len(causes) > 0 {
			c.pose(m, causes)
			return
		}
		reply = errNoCause
	}
	c.tell(wire.Response(m.ID, reply))
}

// tell sends a reply or a notification in the background. Nothing depends on
// its arrival that a timeout does not cover.
func (c *conn) tell(data []byte) {
	c.spawn(func() {
		ctx, cancel := context.WithTimeout(c.ctx, 10*time.Second)
		defer cancel()
		select {
		case <-c.attached:
			_ = c.link.send(ctx, &outgoing{data: data, version: c.protocol()})
		case <-ctx.Done():
		}
	})
}
