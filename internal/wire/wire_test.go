package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// FuzzParse checks the envelope reader against encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":1e400}}}`,
		" {\"result\" : {\"a\":\r\n[]} , \"id\":\"x\",\"jsonrpc\":\"2.0\"} ", `{"jsonrpc":"2.0","id":1,"error":null,"result":7}`,
		`{"jsonrpc":"2.0","m\u0065thod":"a","params":{"\ud800":1}}`, `{"method":"a"}{`, `[`, `{"a"`, `{"params":{`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		if _, err := Parse(data); err == nil && !json.Valid(data) {
			t.Fatal("invalid JSON was accepted")
		}
		m, err := ParseStrict(data)
		if !bytes.Equal(before, data) {
			t.Fatal("the input was changed")
		} else if err != nil {
			return
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(data, &members); err != nil || !bytes.Equal(members["id"], m.ID) || !bytes.Equal(members["result"], m.Result) {
			t.Fatalf("read %+v; encoding/json reads %s, %v", m, members, err)
		}
		encoded := Request(m.ID, m.Method, m.Params)
		if m.IsReply() {
			encoded = Response(m.ID, m.Reply)
		}
		if again, err := Parse(Flatten(encoded)); err != nil || again.Method != m.Method || len(again.Params) != len(m.Params) && !m.IsReply() {
			t.Fatalf("%s reads back as %+v, %v", encoded, again, err)
		}
	})
}

func TestEvents(t *testing.T) {
	in := NewEventReader(iotest.OneByteReader(strings.NewReader(
		"\uFEFFretry: 30\r\n: comment\r\nid: 1\r\ndata:\r\n\r\n"+"event: endpoint\rdata: /a\r\r"+"data: one\r\ndata:two\nid: 2\n\n"+"data: unterminated")), 16, 100)
	for _, want := range []string{"endpoint /a", " one\ntwo", " unterminated"} {
		if name, data, err := in.Event(); err != nil || name+" "+string(data) != want {
			t.Fatalf("got %q %q %v, want %q", name, data, err, want)
		}
	}
	if _, _, err := in.Event(); !errors.Is(err, io.EOF) || in.LastID != "2" || in.Retry != 30*time.Millisecond {
		t.Fatalf("ended with %v at %q, retry %s", err, in.LastID, in.Retry)
	}
}

func TestAnEventThatIsCutShortIsNotResumedAfter(t *testing.T) {
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF} {
		in := NewEventReader(io.MultiReader(strings.NewReader("id: 1\ndata:\n\nid: 2\ndata: {\"res"), iotest.ErrReader(end)), 16, 100)
		for err := error(nil); err == nil; {
			_, _, err = in.Event()
		}
		if in.LastID != "1" {
			t.Errorf("after %v it resumes from %q", end, in.LastID)
		}
	}
}

func TestLongLineIsSkippedWithItsEdgesKept(t *testing.T) {
	for size := 990; size < 1300; size++ {
		line := "<" + strings.Repeat("x", size-2) + ">"
		in := NewReader(strings.NewReader(line+"\nnext\n"), 256, 1000)
		got, err := in.Line()
		if tooLong, skipped := errors.AsType[*TooLongError](err); skipped {
			if edges := string(tooLong.Edges); size <= 1000 || !strings.HasPrefix(edges, "<xxx") || !strings.HasSuffix(edges, "xxx>\n") {
				t.Fatalf("%d bytes: edges %q", size, edges)
			}
		} else if string(got) != line || size > 1010 {
			t.Fatalf("%d bytes: got %d, %v", size, len(got), err)
		}
		if next, err := in.Line(); string(next) != "next" {
			t.Fatalf("%d bytes: then %q, %v", size, next, err)
		}
	}
}

func TestHeaderValues(t *testing.T) {
	for value, want := range map[string]string{
		"us-west1": "us-west1", "": "", "世界": "=?base64?5LiW55WM?=", "\ta": "=?base64?CWE=?=", "a\r\nb": "=?base64?YQ0KYg==?=",
		"=?base64?YQ==?=": "=?base64?PT9iYXNlNjQ/WVE9PT89?=",
	} {
		if got := EncodeHeader(value); got != want || !HeaderSays([]string{got}, value) || HeaderSays([]string{got, got}, value) {
			t.Errorf("EncodeHeader(%q) = %q", value, got)
		}
	}
}

func TestParamHeaders(t *testing.T) {
	found, err := ParamHeaders(Raw(`{"properties":{"a":{"properties":{"b":{"type":"integer","x-mcp-header":"B"}}}}}`))
	if err != nil || len(found) != 1 || found[0].Header != "Mcp-Param-B" {
		t.Fatal(found, err)
	}
	for arguments, want := range map[string]string{`{"a":{"b":4.0}}`: "4", `{"a":{"b":null}}`: "", `{"a":1}`: "", `{"a":{"b":9007199254740993}}`: ""} {
		if got, due := found[0].Value(Raw(arguments)); due != (want != "") || due && got != want {
			t.Errorf("%s gives %q, %t", arguments, got, due)
		}
	}
	for _, invalid := range []string{
		`{"type":"string","x-mcp-header":"A"}`,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A\r\nB"}}}`,
		`{"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}}`,
	} {
		if _, err := ParamHeaders(Raw(invalid)); err == nil {
			t.Errorf("accepted %s", invalid)
		}
	}
}
