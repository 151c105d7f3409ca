package main

import (
	"context"
	"net/http"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/wire"
)

// serveBaseline is the plainest go-sdk proxy: a typed server before a typed
// client, with JSON responses and no sign-in, policy or log. Its arguments are
// its address, and the upstream's URL or command.
func serveBaseline(args []string) error {
	ctx, self := context.Background(), &mcp.Implementation{Name: "baseline", Version: "1"}
	var transport mcp.Transport = &mcp.CommandTransport{Command: exec.Command(args[1], args[2:]...)}
	if strings.HasPrefix(args[1], "http://") {
		transport = &mcp.StreamableClientTransport{Endpoint: args[1], HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	}
	session, err := mcp.NewClient(self, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	server := mcp.NewServer(self, &mcp.ServerOptions{PageSize: 100000})
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return session.CallTool(ctx, &mcp.CallToolParams{Name: r.Params.Name, Arguments: r.Params.Arguments})
		})
	}
	pick := func(*http.Request) *mcp.Server { return server }
	stateful := mcp.NewStreamableHTTPHandler(pick, &mcp.StreamableHTTPOptions{JSONResponse: true})
	stateless := mcp.NewStreamableHTTPHandler(pick, &mcp.StreamableHTTPOptions{JSONResponse: true, Stateless: true})
	return http.ListenAndServe(args[0], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.VersionHeader) >= wire.Modern {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	}))
}
