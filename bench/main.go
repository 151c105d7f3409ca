// Command bench measures the console beside the plainest go-sdk proxy, or beside
// any other gateway. It talks only to loopback, reads CPU and memory from /proc,
// and so runs on Linux.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// settings are the flags.
type settings struct {
	console string
	// against is another build of the console, which takes the baseline's place.
	against string
	rounds  int
	length  time.Duration
	only    *regexp.Regexp
	// peer is a gateway that is already running, with `bench upstream` behind it.
	peer side
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 && args[0] == "upstream" {
		return serveUpstream(args[1:])
	} else if len(args) > 0 && args[0] == "baseline" {
		return serveBaseline(args[1:])
	}
	s := settings{peer: side{name: "peer"}}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&s.console, "console", "bin/console", "the console's binary")
	flags.StringVar(&s.against, "against", "", "another build of the console, to measure in the baseline's place")
	flags.IntVar(&s.rounds, "rounds", 5, "rounds a side; the median is reported")
	flags.DurationVar(&s.length, "length", time.Second, "length of a round")
	only := flags.String("only", "", "run only the measurements whose name matches")
	flags.StringVar(&s.peer.url, "peer-url", "", "MCP URL of a gateway on loopback, to measure in the baseline's place")
	flags.IntVar(&s.peer.pid, "peer-pid", 0, "its process")
	flags.StringVar(&s.peer.token, "peer-token", "", "its bearer token")
	flags.StringVar(&s.peer.prefix, "peer-prefix", "", "what it puts before the name of the tool echo")
	flags.BoolVar(&s.peer.sse, "peer-sse", false, "it speaks only the old HTTP+SSE transport")
	err := flags.Parse(args)
	if err == nil {
		s.only, err = regexp.Compile(*only)
	}
	if err == nil {
		s.console, err = filepath.Abs(s.console)
	}
	if err != nil {
		return err
	} else if s.peer.url != "" && s.peer.pid == 0 {
		return errors.New("-peer-url needs -peer-pid")
	}
	for _, measure := range []func(*settings) error{compareCalls, compareScale, compareNode, comparePostgres, measureFootprint, measureInterfaces} {
		if err := measure(&s); err != nil || s.peer.url != "" {
			return err
		}
	}
	return nil
}
