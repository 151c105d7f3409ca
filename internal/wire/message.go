package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxDepth is how deeply a client's message may nest.
const MaxDepth = 256

// Message is a JSON-RPC request, notification or response.
type Message struct {
	// ID is nil in a notification.
	ID     Raw
	Method string
	Params Object
	Reply
}

// Reply is the outcome of a request: Result or Error.
type Reply struct {
	Result Raw
	// Fields are the members of Result, if it is an object.
	Fields Object
	Error  Raw
}

// Result makes a Reply from the members of a result.
func Result(fields Object) Reply { return Reply{Result: fields.Raw(), Fields: fields} }

// IsReply reports whether the message answers a request.
func (m *Message) IsReply() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// ErrEnvelope marks valid JSON that is not a valid JSON-RPC message.
var ErrEnvelope = errors.New("not a JSON-RPC 2.0 message")

// unambiguous rejects duplicate names, which two parsers may read differently.
// Lone surrogate escapes stay legal: JavaScript clients send them.
var unambiguous = jsontext.AllowInvalidUTF8(true)

// Parse reads what a server sent, as tolerantly as is safe.
func Parse(data []byte) (Message, error) { return parse(data, false) }

// ParseStrict reads what a client sent. With an error that wraps ErrEnvelope,
// the message has whatever ID could be read.
func ParseStrict(data []byte) (Message, error) {
	if !utf8.Valid(data) {
		return Message{}, errors.New("the message is not UTF-8")
	}
	m, err := parse(data, true)
	if kind := m.ID.Kind(); m.ID != nil && kind != '"' && kind != '0' {
		return Message{}, fmt.Errorf("%w: id must be a string or a number", ErrEnvelope)
	}
	// The decoder has a far higher limit of its own, whose error does not name this one.
	if deep, _ := nestsTooDeep(data); deep {
		err = fmt.Errorf("%w: it nests deeper than the limit of %d", ErrEnvelope, MaxDepth)
	}
	return m, err
}

func parse(data []byte, strict bool) (m Message, err error) {
	options := Lenient
	if strict {
		options = unambiguous
	}
	s := scan(data, options)
	defer s.release()
	var version, badParams Raw
	foreign := false
	_, err = s.members(func(name []byte) error {
		if s.PeekKind() == '{' {
			switch string(name) {
			case "params":
				m.Params, _, err = s.object()
				return err
			case "result":
				m.Fields, m.Result, err = s.object()
				return err
			}
		}
		value, err := s.value()
		switch string(name) {
		case "jsonrpc":
			version = value
		case "id":
			m.ID = value
		case "method":
			m.Method = Text(value)
		case "params":
			badParams = value
		case "result":
			m.Result = value
		case "error":
			if !IsNull(value) {
				m.Error = value
			}
		default:
			foreign = true
		}
		return err
	})
	if errors.Is(err, errNotObject) || errors.Is(err, jsontext.ErrDuplicateName) {
		return m, fmt.Errorf("%w: %w", ErrEnvelope, err)
	} else if err != nil {
		return Message{}, err
	}
	if len(bytes.TrimSpace(data[s.InputOffset():])) > 0 {
		return Message{}, errors.New("there is more text after the message")
	}
	switch {
	case m.Method == "" && !m.IsReply():
		err = fmt.Errorf("%w: it has no method, result or error", ErrEnvelope)
	// A server may leave the version out, but a line of its log may have an id and a result too.
	case version == nil && (foreign || m.IsReply() && m.Fields == nil && m.Error.Kind() != '{'), strict && Text(version) != "2.0":
		err = fmt.Errorf(`%w: jsonrpc must be "2.0"`, ErrEnvelope)
	case strict && !IsNull(badParams):
		err = fmt.Errorf("%w: params must be an object", ErrEnvelope)
	case strict && m.Method != "" && (m.Result != nil || m.Error != nil):
		err = fmt.Errorf("%w: it is both a request and a response", ErrEnvelope)
	case m.Error != nil && m.Error.Kind() != '{':
		m.Error = Fail(jsonrpc.CodeInternalError, "%s", cmp.Or(Text(m.Error), string(m.Error))).Error
	}
	return m, err
}

// TooDeep reports whether JSON nests deeper than MaxDepth.
func TooDeep(data []byte) bool {
	deep, err := nestsTooDeep(data)
	return deep || err != nil && !errors.Is(err, io.EOF)
}

func nestsTooDeep(data []byte) (bool, error) {
	if len(data) <= 2*MaxDepth || bytes.Count(data, []byte{'{'})+bytes.Count(data, []byte{'['}) <= MaxDepth {
		return false, nil
	}
	s := scan(data, Lenient)
	defer s.release()
	for s.StackDepth() <= MaxDepth {
		if _, err := s.ReadToken(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Request encodes a request, or a notification if id is nil.
func Request(id Raw, method string, params Object) []byte {
	data := append(make([]byte, 0, 48+len(id)+len(method)+params.size()), `{"jsonrpc":"2.0",`...)
	if id != nil {
		data = append(append(append(data, `"id":`...), id...), ',')
	}
	data = appendQuoted(append(data, `"method":`...), method)
	if params != nil {
		data = params.Append(append(data, `,"params":`...))
	}
	return append(data, '}')
}

// ResponseHead encodes a response up to its payload, which it also returns.
// The caller writes the payload and a closing brace, so a large one is not copied.
func ResponseHead(dst []byte, id Raw, reply Reply) (head []byte, payload Raw) {
	if id == nil {
		id = Raw("null")
	}
	dst = append(append(dst, `{"jsonrpc":"2.0","id":`...), id...)
	if reply.Error != nil {
		return append(dst, `,"error":`...), reply.Error
	}
	return append(dst, `,"result":`...), reply.Result
}

// Response encodes a whole response.
func Response(id Raw, reply Reply) []byte {
	head, payload := ResponseHead(nil, id, reply)
	return append(append(head, payload...), '}')
}
