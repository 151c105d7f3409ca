package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSlipsInReachingAConsoleAreNamed(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer mccapi_good" {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
		_, _ = io.WriteString(w, "<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n<body></body></html>")
	}))
	defer proxy.Close()
	for _, c := range []struct{ url, token, command, want string }{
		{"localhost:5199", "mccapi_good", "status", "with its scheme"},
		{"127.0.0.1:5199", "mcc_session", "connect", "with its scheme"},
		{proxy.URL, "mcc_session", "status", "was given a session's"},
		{proxy.URL, "mccnode_laptop", "status", "was given a node's"},
		{proxy.URL + "/mcp", "mccapi_good\r\n", "status", "answered HTTP 502: 502 Bad Gateway\n"},
	} {
		t.Setenv("CONSOLE_URL", c.url)
		t.Setenv("CONSOLE_TOKEN", c.token)
		var said strings.Builder
		if code := Run(t.Context(), Program{Stdout: io.Discard, Stderr: &said}, []string{c.command}); code != 1 || !strings.Contains(said.String(), c.want) {
			t.Errorf("%s at %s: exit code %d, %q", c.command, c.url, code, said.String())
		}
	}
}
