// Command console is MCP Console: one place to connect MCP servers, watch them
// and lend their tools to agents.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"mcpconsole/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, cli.Program{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Serve: serve, Node: runNode, Embed: embed, HasData: hasData, Restore: restore}, os.Args[1:]))
}
