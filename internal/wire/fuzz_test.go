package wire

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/http/httpguts"
)

// eventsByTheBook follows HTML's rules for an event stream, but that it keeps an
// event that the stream's end cuts off, and drops empty lines at the start of data.
func eventsByTheBook(stream string, limit int) (events []string) {
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
	name, data := "", ""
	for line := range strings.SplitSeq(stream+"\n\n", "\n") {
		field, value, _ := strings.Cut(strings.TrimPrefix(line, "\uFEFF"), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case field == "event":
			name = value
		case field == "data":
			data += value + "\n"
		case line == "":
			if data = strings.TrimSuffix(strings.TrimLeft(data, "\n"), "\n"); len(data) > limit {
				events = append(events, "too long")
			} else if data != "" {
				events = append(events, name+" "+data)
			}
			name, data = "", ""
		}
	}
	return events
}

// FuzzEvents reads a stream whole and byte by byte, with a limit that events may pass.
func FuzzEvents(f *testing.F) {
	f.Add("\uFEFFretry: 30\r\n: comment\r\nid: 1\r\ndata:\r\n\r\nevent: endpoint\rdata: /a\r\rdata: one\r\ndata:two\n\ndata: unterminated")
	f.Add("data: " + strings.Repeat("x", 40) + "\ndata: not a message\n\ndata: " + strings.Repeat("x", 25) + "\n\ndata: next")
	f.Add("retry: -1\nid: \x00\n\n")
	f.Add("retry: 9999999999999\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		const limit = 24
		for line := range strings.FieldsFuncSeq(stream, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if len(line) > limit && !strings.HasPrefix(line, "data:") {
				return // any long line is refused, though it holds no data
			}
		}
		for _, source := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			var events []string
			in := NewEventReader(source, 16, limit)
			for name, data, err := in.Event(); !errors.Is(err, io.EOF); name, data, err = in.Event() {
				events = append(events, map[bool]string{true: name + " " + string(data), false: "too long"}[err == nil])
			}
			if want := eventsByTheBook(stream, limit); !reflect.DeepEqual(events, want) {
				t.Fatalf("got %q, want %q", events, want)
			} else if in.Retry < 0 || strings.Contains(in.LastID, "\x00") {
				t.Fatalf("it would resume from %q after %s", in.LastID, in.Retry)
			}
		}
	})
}

// FuzzHeaders checks that any text can travel in a header, and is read as itself alone.
func FuzzHeaders(f *testing.F) {
	f.Add(" Zürich\r\n", "=?base64?YQ==?=")
	f.Fuzz(func(t *testing.T, value, other string) {
		sent := EncodeHeader(value)
		if !httpguts.ValidHeaderFieldValue(sent) || sent != strings.TrimSpace(sent) || !HeaderSays([]string{sent}, value) || HeaderSays([]string{sent}, other) != (other == value) {
			t.Fatalf("%q travels as %q", value, sent)
		}
	})
}
