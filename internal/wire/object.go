// Package wire reads and writes MCP's JSON-RPC framing while leaving payloads
// as the bytes that they arrived in. Parsed values alias their input.
package wire

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is one JSON value, exactly as it was written.
type Raw = jsontext.Value

// Member is one name and value of an Object.
type Member struct {
	Name  string
	Value Raw
}

// Object is a JSON object opened one level deep, in its original order.
// Its methods never change the receiver.
type Object []Member

// Lenient accepts what a payload may hold and is no business of a relay.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var errNotObject = errors.New("expected a JSON object")

// scanner walks one buffer, and hands out slices of it in place of copies.
type scanner struct {
	jsontext.Decoder
	buffer bytes.Buffer
	data   []byte
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func scan(data []byte, options json.Options) *scanner {
	s := scanners.Get().(*scanner)
	s.data, s.buffer = data, *bytes.NewBuffer(data)
	s.Reset(&s.buffer, options)
	return s
}

func (s *scanner) release() {
	s.data, s.buffer = nil, bytes.Buffer{}
	s.Reset(&s.buffer)
	scanners.Put(s)
}

func (s *scanner) value() (Raw, error) {
	value, err := s.ReadValue()
	end := int(s.InputOffset())
	return s.data[end-len(value) : end : end], err
}

// members calls read for each member of the next object, which must consume the value.
func (s *scanner) members(read func(name []byte) error) (Raw, error) {
	if token, err := s.ReadToken(); err != nil {
		return nil, err
	} else if token.Kind() != '{' {
		return nil, errNotObject
	}
	start := int(s.InputOffset()) - 1
	for s.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return nil, err
		}
		if err := read(unquote(name)); err != nil {
			return nil, err
		}
	}
	_, err := s.ReadToken()
	end := int(s.InputOffset())
	return s.data[start:end:end], err
}

func (s *scanner) object() (Object, Raw, error) {
	object := make(Object, 0, 4)
	raw, err := s.members(func(name []byte) error {
		value, err := s.value()
		object = append(object, Member{string(name), value})
		return err
	})
	return object, raw, err
}

// Open returns the members of raw, or nil if it is not an object.
func Open(raw Raw) Object {
	if raw.Kind() != '{' {
		return nil
	}
	s := scan(raw, Lenient)
	defer s.release()
	object, _, err := s.object()
	if err != nil {
		return nil
	}
	return object
}

// Elements returns the items of raw, or nil if it is not an array.
func Elements(raw Raw) []Raw {
	var items []Raw
	if json.Unmarshal(raw, &items, Lenient) != nil {
		return nil
	}
	return items
}

// Get returns the named value, or nil.
func (o Object) Get(name string) Raw {
	for i := range o {
		if o[i].Name == name {
			return o[i].Value
		}
	}
	return nil
}

// Text returns the named value if it is a string, and otherwise "".
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Open returns the named value's members, or nil if it is not an object.
func (o Object) Open(name string) Object { return Open(o.Get(name)) }

// With returns a copy in which name has value, in its old place if it had one.
func (o Object) With(name string, value Raw) Object {
	next := append(make(Object, 0, len(o)+1), o...)
	for i := range next {
		if next[i].Name == name {
			next[i].Value = value
			return next
		}
	}
	return append(next, Member{name, value})
}

// Without returns a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Append writes the object at the end of dst.
func (o Object) Append(dst []byte) []byte {
	dst = append(dst, '{')
	for i, member := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendQuoted(dst, member.Name), ':'), member.Value...)
	}
	return append(dst, '}')
}

// Raw encodes the object.
func (o Object) Raw() Raw { return o.Append(make([]byte, 0, o.size())) }

func (o Object) size() int {
	size := 2
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + 4
	}
	return size
}

// maxEnvelopeMembers is far more than any request's params have.
const maxEnvelopeMembers = 64

// Ambiguous reports whether a server that matches names in any case, as Go's
// do, could read another value from the object than Get does.
func (o Object) Ambiguous() bool {
	for i := range min(len(o), maxEnvelopeMembers) {
		for j := range i {
			if strings.EqualFold(o[i].Name, o[j].Name) {
				return true
			}
		}
	}
	return len(o) > maxEnvelopeMembers
}
