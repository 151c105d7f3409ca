// Command mockserver serves a mock over stdio. Its one argument is mock.Options as JSON.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"mcpconsole/e2e/mock"
)

// lifetime ends even a stubborn mock, should a test fail to.
const lifetime = 5 * time.Minute

func main() {
	var options mock.Options
	if err := json.Unmarshal([]byte(os.Args[1]), &options); err != nil {
		log.Fatal(err)
	}
	server := mock.New(options)
	isChild := os.Args[len(os.Args)-1] == "child"
	if options.Stubborn {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(lifetime)
	}
	if options.CleanUpMs > 0 {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer func() {
			<-ctx.Done()
			time.Sleep(time.Duration(options.CleanUpMs) * time.Millisecond)
			server.Note("cleaned up")
			stop()
		}()
	}
	server.Note("start %d", os.Getpid())
	if isChild {
		return
	}
	if options.Stubborn {
		child := exec.Command(os.Args[0], os.Args[1], "child")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		if err := child.Start(); err != nil {
			panic(err)
		}
	}
	fmt.Fprint(os.Stderr, strings.Repeat(os.ExpandEnv(options.Stderr), max(1, options.StderrRepeat)))
	if options.ExitCode != 0 {
		_ = os.Stdout.Close()
		syscall.Exit(options.ExitCode)
	}
	time.Sleep(time.Duration(options.StartDelayMs) * time.Millisecond)
	serve(server)
}

func serve(server *mock.Server) {
	var writing sync.Mutex
	send := func(message string) {
		writing.Lock()
		defer writing.Unlock()
		if !strings.HasPrefix(message, "{") {
			syscall.Exit(3)
		}
		fmt.Print(server.Banner, message, "\n")
	}
	server.Broadcast = send
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var m mock.Message
		switch {
		case json.Unmarshal(line, &m) != nil:
			server.Note("unreadable %s", line)
		case m.Method == "tools/call":
			go server.Handle(m, send, nil)
		default:
			server.Handle(m, send, nil)
		}
	}
}
