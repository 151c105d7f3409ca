package mock

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ToolNames are the tools that every mock has. Any other answers with its own name.
var ToolNames = []string{"echo", "raw", "process", "sleep", "crash", "big", "remember", "recall", "ask", "notify", "broadcast", "define"}

type arguments struct {
	Text, Result, Error, Method, Params, Tool string
	Ms, ProgressMs, Bytes                     int
}

func (x *exchange) text(text string) {
	x.reply(`{"content":[{"type":"text","text":` + quote(text) + `}]}`)
}

func (s *Server) callTool(x *exchange) {
	var args arguments
	_ = json.Unmarshal(x.params.Arguments, &args)
	switch x.params.Name {
	case "echo":
		x.text(string(x.Params))
	case "raw":
		if args.Text != "" {
			fmt.Print(strings.ReplaceAll(args.Text, "$ID", string(x.ID)))
			return
		} else if args.Error != "" {
			x.send(`{"jsonrpc":"2.0","id":` + string(x.ID) + `,"error":` + args.Error + `}`)
			return
		}
		x.reply(args.Result)
	case "process":
		dir, _ := os.Getwd()
		x.text(fmt.Sprintf("pid=%d\ncwd=%s\n%s\n", os.Getpid(), dir, strings.Join(os.Environ(), "\n")))
	case "sleep":
		s.sleep(x, args)
	case "crash":
		x.send(hangUp)
	case "big":
		x.text(strings.Repeat("x", args.Bytes))
	case "remember", "recall":
		s.mu.Lock()
		if args.Text != "" {
			s.memory = args.Text
		}
		memory := s.memory
		s.mu.Unlock()
		x.text(memory)
	case "ask":
		s.ask(x, args)
	case "notify":
		x.send(Notification(args.Method, args.Params))
		x.text("sent")
	case "broadcast":
		x.text("sent")
		s.Broadcast(Notification(args.Method, args.Params))
	case "unlisten":
		x.send(Notification("notifications/cancelled", fmt.Sprintf(`{"requestId":%s}`, s.listening.Load())))
		x.text("ended")
	case "define":
		s.define(args.Tool)
		x.text("defined")
	default:
		x.text(x.params.Name)
	}
}

// hangUp, in place of a message, makes the transport break without an answer.
const hangUp = "hang up"

func (s *Server) sleep(x *exchange, args arguments) {
	done := time.After(time.Duration(args.Ms) * time.Millisecond)
	for step := 1; ; step++ {
		var tick <-chan time.Time
		if args.ProgressMs > 0 {
			tick = time.After(time.Duration(args.ProgressMs) * time.Millisecond)
		}
		select {
		case <-done:
			s.Note("woke")
			x.text("slept")
			return
		case <-x.gone:
			s.Note("gave up")
			return
		case <-tick:
			x.send(Notification("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, x.params.Meta.ProgressToken, step)))
		}
	}
}

// ask puts a request to the client in the server's own era, and returns the answer as text.
func (s *Server) ask(x *exchange, args arguments) {
	if s.Modern {
		if answer := x.params.InputResponses["q"]; answer != nil && x.params.RequestState == "asked" {
			x.text(string(answer))
			return
		}
		x.reply(`{"resultType":"input_required","requestState":"asked","inputRequests":{"q":{"method":` + quote(args.Method) + `,"params":` + args.Params + `}}}`)
		return
	}
	time.Sleep(time.Duration(args.Ms) * time.Millisecond)
	answer := make(chan Message, 1)
	s.mu.Lock()
	id := `"q` + strconv.Itoa(len(s.questions)) + `"`
	s.questions[id] = answer
	s.mu.Unlock()
	x.send(`{"jsonrpc":"2.0","id":` + id + `,"method":` + quote(args.Method) + `,"params":` + args.Params + `}`)
	select {
	case m := <-answer:
		x.text(string(m.Result) + string(m.Error))
	case <-x.gone:
	}
}

// define adds a tool, or replaces the one of that name.
func (s *Server) define(definition string) {
	nameOf := func(definition string) string {
		var tool struct{ Name string }
		_ = json.Unmarshal([]byte(definition), &tool)
		return tool.Name
	}
	s.mu.Lock()
	s.Tools = append(slices.DeleteFunc(slices.Clone(s.Tools), func(old string) bool { return nameOf(old) == nameOf(definition) }), definition)
	s.mu.Unlock()
	s.Broadcast(Notification("notifications/tools/list_changed", `{}`))
}
