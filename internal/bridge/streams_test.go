package bridge

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/internal/wire"
)

// A replica that is out of touch with its database answers so.
func TestAListenOutlastsAConsoleThatIsUnavailable(t *testing.T) {
	var attempts atomic.Int32
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) == 2 {
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"out of touch"}}`, http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"jsonrpc":"2.0","method":%q,"params":{"notifications":{"toolsListChanged":true}}}`+"\n\n", wire.Acknowledged)
	}))
	defer console.Close()
	stdin, client := io.Pipe()
	heard, stdout := io.Pipe()
	ended := make(chan error)
	go func() {
		ended <- Run(t.Context(), Options{In: stdin, Out: stdout, Locate: func() string { return console.URL }})
	}()

	fmt.Fprintf(client, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{}}`+"\n", wire.Listen)
	lines := bufio.NewScanner(heard)
	for _, want := range []string{wire.Acknowledged, wire.ToolsChanged} {
		if lines.Scan(); !strings.Contains(lines.Text(), want) {
			t.Errorf("got %s, want %s", lines.Text(), want)
		}
	}
	_, _ = client.Close(), heard.Close()
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
}
