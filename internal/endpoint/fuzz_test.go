package endpoint

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"mcpconsole/internal/wire"
)

// FuzzSessionID checks that what a client said in initialize comes back from an id that fits in a header.
func FuzzSessionID(f *testing.F) {
	f.Add(`{"capabilities":{"roots":{"listChanged":true},"tasks":{},"extensions":{"a":1}},"clientInfo":{"name":"é\n","version":"1"}}`)
	f.Add(`{"capabilities":{"roots":{},"own":"` + strings.Repeat("x", 9000) + `"}}`)
	f.Add("x.W3t9LHt9XQ")
	f.Fuzz(func(t *testing.T, text string) {
		if h := helloFromID(text); h != nil && text != "" && (wire.Open(h.Capabilities) == nil || wire.Open(h.Info) == nil) {
			t.Fatalf("the id is read as %s and %s", h.Capabilities, h.Info)
		}
		m, err := wire.ParseStrict([]byte(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` + text + `}`))
		if err != nil {
			return
		}
		said := readHello(m.Params)
		id := said.newID()
		if len(id) > 3*maxCapabilities || !httpguts.ValidHeaderFieldValue(id) {
			t.Fatalf("the id has %d bytes: %.100q", len(id), id)
		} else if h := helloFromID(id); h == nil || !bytes.Equal(h.Capabilities, said.Capabilities) || !bytes.Equal(h.Info, said.Info) {
			t.Fatalf("%s came back as %s", said, h)
		}
	})
}
