package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

const nodePrefix = "laptop_reference__"

// suiteName matches the names of the reference server's tools and prompts.
var suiteName = regexp.MustCompile(`("name":\s*"|^)((?:test_|json_schema_)\w+)`)

// withoutPrefix stands before a console, as the suite calls bare names and a node's tools always have a prefix.
func withoutPrefix(t testing.TB, consoleURL string) string {
	target, err := url.Parse(consoleURL)
	must(t, err)
	return serveHTTP(t, &httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			if body, _ := io.ReadAll(r.In.Body); len(body) > 0 {
				body = suiteName.ReplaceAll(body, []byte("${1}"+nodePrefix+"${2}"))
				r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			}
			if name := r.In.Header.Get("Mcp-Name"); name != "" {
				r.Out.Header.Set("Mcp-Name", suiteName.ReplaceAllString(name, nodePrefix+"${2}"))
			}
			r.SetURL(target)
			r.Out.Host = r.In.Host
		},
		ModifyResponse: func(r *http.Response) error {
			r.Body, r.ContentLength = &unprefixed{ReadCloser: r.Body, lines: bufio.NewReader(r.Body)}, -1
			r.Header.Del("Content-Length")
			return nil
		},
	})
}

// unprefixed passes a body on line by line, without nodePrefix.
type unprefixed struct {
	io.ReadCloser
	lines *bufio.Reader
	ready strings.Reader
}

func (u *unprefixed) Read(into []byte) (int, error) {
	if u.ready.Len() == 0 {
		line, err := u.lines.ReadString('\n')
		if line == "" {
			return 0, err
		}
		u.ready.Reset(strings.ReplaceAll(line, nodePrefix, ""))
	}
	return u.ready.Read(into)
}

func TestSoakConformanceThroughANode(t *testing.T) {
	soakTime(t)
	runServerSuites(t, func(t *testing.T, document object) (*console, string) {
		c := startConsole(t, nil)
		runMachine(t, c.url, c.nodeToken("laptop"), document)
		c.await("node:laptop/reference", "connected")
		return c, withoutPrefix(t, c.url)
	})
}
