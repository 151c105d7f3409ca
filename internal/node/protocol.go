// Package node lets another machine bring its servers to the console. Run is
// that machine's side, and Link the console's.
//
// The node dials out, and keeps a WebSocket to each replica. Over it the console
// opens streams: first one on which the node reports its servers, then one for each
// request. A request names a server that the node has declared. No message to a
// node carries a command, an address or any other setting.
package node

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/yamux"

	"mcpconsole/internal/config"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// kind says what a frame holds.
type kind byte

// On the first stream, the console sends hello and refusal, and the node the rest.
const (
	kindHello kind = iota + 1
	kindRefusal
	kindRoster
	kindReport
	kindListings
	// kindAside holds a JSON-RPC notification, whose id is an asideAddress.
	kindAside
	// kindRelisted follows the lists that a kindRelisting with the same number announced.
	kindRelisted
)

// Any other stream begins with an order, and ends with a reply, a probe's result or a failure.
const (
	kindOrder kind = iota + 16
	// kindMessage holds a JSON-RPC message as it is: the request, its
	// notifications, a question with its answer, and the reply.
	kindMessage
	// kindWithdrawn holds the id of a question that needs no answer any more.
	kindWithdrawn
	// kindRelisting holds a number, and says that a call has made its server announce new lists.
	kindRelisting
	kindProbed
	kindFailure
)

// Hello is what a console tells a node, and tells it again whenever it changes.
type Hello struct {
	Node     string   `json:"node"`
	Replica  string   `json:"replica"`
	Replicas []string `json:"replicas"`
	// Owner is the user whose personal sessions use the status connections.
	Owner string `json:"owner"`
}

// roster lists a node's servers.
type roster struct {
	Version string `json:"version"`
	// Problem says why the node's file is not in force.
	Problem string        `json:"problem,omitempty"`
	Servers []declaration `json:"servers"`
}

type declaration struct {
	Name string `json:"name"`
	// Instance changes when an edit replaces the server's connections.
	Instance int64 `json:"instance"`
	// Entry has been through shared.
	Entry config.Entry `json:"entry"`
}

// shared keeps the part of an entry that the gate needs, and nothing about how to connect.
// Both sides apply it. A node may ask for more approvals than policy does, but never for fewer.
func shared(e config.Entry) config.Entry {
	switch e.Approval {
	case config.ModeAllow:
		e.Approval = ""
	case config.ModeAuto:
		e.Approval = config.ModeAsk
	}
	if e.Transport == "" && e.Command != "" {
		e.Transport = config.Stdio
	}
	return config.Entry{
		Transport: e.Transport, Enabled: e.Enabled, Parallel: e.Parallel, Sharing: e.Sharing, Start: e.Start, ToolFilter: e.ToolFilter, Prefix: e.Prefix,
		Approval: e.Approval, Pin: e.Pin, RepairSchemas: e.RepairSchemas, Scope: e.Scope, LogPayloads: e.LogPayloads, Instruction: e.Instruction,
	}
}

type report struct {
	Server string `json:"server"`
	upstream.Report
	Lines []upstream.LogLine `json:"lines,omitempty"`
}

type listings struct {
	Server string              `json:"server"`
	ByKey  map[string]wire.Raw `json:"byKey"`
}

type asideAddress struct {
	Server  string `json:"server"`
	Session string `json:"session"`
}

// verb is one of the things that a console can have a node do.
type verb string

const (
	verbCall      verb = "call"
	verbSubscribe verb = "subscribe"
	verbAwait     verb = "await"
	verbProbe     verb = "probe"
	verbReconnect verb = "reconnect"
	verbDrop      verb = "drop"
)

type order struct {
	Verb     verb           `json:"verb"`
	Server   string         `json:"server"`
	Instance int64          `json:"instance"`
	Party    upstream.Party `json:"party,omitzero"`
	Caller   *caller        `json:"caller,omitzero"`
	// HasPermit is set if a call that has had to wait needs the console's word to go on.
	HasPermit bool `json:"hasPermit,omitzero"`
	// Subject is the URI to follow, or the user or session whose connections to drop.
	Subject string `json:"subject,omitempty"`
}

// caller is an upstream.Caller, whose ways back are only said to exist.
type caller struct {
	Session      string   `json:"session"`
	Rounds       bool     `json:"rounds,omitzero"`
	Info         wire.Raw `json:"info,omitzero"`
	Capabilities wire.Raw `json:"capabilities,omitzero"`
	LogLevel     string   `json:"logLevel,omitempty"`
	Roots        int64    `json:"roots,omitzero"`
	HasPeer      bool     `json:"hasPeer,omitzero"`
	HasAside     bool     `json:"hasAside,omitzero"`
}

type probed struct {
	Status   upstream.Status     `json:"status"`
	Steps    []upstream.Step     `json:"steps"`
	Listings map[string]wire.Raw `json:"listings,omitempty"`
}

type failure struct {
	Status upstream.Status `json:"status"`
	Sent   bool            `json:"sent,omitzero"`
}

// The questions that a node puts during a call.
const (
	// methodAsk puts a server's requests to the client. Its params and result are those of upstream.Peer.Ask.
	methodAsk = "ask"
	// methodPermit asks whether a call that has waited may still run. For no, the console ends the stream.
	methodPermit = "permit"
)

// relistPatience is how long announced lists are waited for.
const relistPatience = time.Second

// stream carries frames: a kind, a length and a body. One goroutine reads, and any may send.
type stream struct {
	*yamux.Stream
	sending sync.Mutex
}

const headBytes = 5

func (s *stream) send(k kind, body []byte) error {
	first := min(len(body), batchBytes)
	frame := binary.BigEndian.AppendUint32(append(make([]byte, 0, headBytes+first), byte(k)), uint32(len(body)))
	s.sending.Lock()
	defer s.sending.Unlock()
	_, err := s.Write(append(frame, body[:first]...))
	for part := range slices.Chunk(body[first:], batchBytes) {
		if err == nil {
			_, err = s.Write(part)
		}
	}
	if err != nil {
		s.end() // half a frame may have gone
	}
	return err
}

func (s *stream) sendValue(k kind, value any) error { return s.send(k, wire.Encode(value)) }

func (s *stream) receive(limit int) (kind, []byte, error) {
	var head [headBytes]byte
	if _, err := io.ReadFull(s, head[:]); err != nil {
		return 0, nil, err
	}
	size := int64(binary.BigEndian.Uint32(head[1:]))
	body, err := wire.ReadAll(io.LimitReader(s, size), size, limit)
	return kind(head[0]), body, err
}

// end tells the other side, and wakes whatever waits on this one.
func (s *stream) end() {
	_ = s.SetDeadline(time.Now())
	_ = s.Close()
}

// endWith ends the stream when ctx does, unless stop is called first.
func (s *stream) endWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, s.end)
}

// breach is something that the protocol or a limit does not allow.
type breach string

func (b breach) Error() string { return string(b) }

func breachf(format string, args ...any) error { return breach(fmt.Sprintf(format, args...)) }

const errUnreadable = breach("a message could not be read")

func decode[T any](body []byte) (value T, err error) {
	if json.Unmarshal(body, &value, wire.Lenient) != nil {
		return value, errUnreadable
	}
	return value, nil
}

func parse(body []byte) (wire.Message, error) {
	m, err := wire.Parse(body)
	if err != nil {
		return m, errUnreadable
	}
	return m, nil
}
