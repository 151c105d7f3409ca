// Package mock is an MCP server for tests that can be told to misbehave in the
// ways that real ones do. It writes raw JSON, so no SDK tidies up after it.
package mock

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Options choose how the server behaves. The zero value is a plain legacy server.
type Options struct {
	// Modern speaks 2026-07-28 only. Otherwise Revision is the legacy one to agree on.
	Modern   bool
	Revision string
	// Discover is what a legacy server does about server/discover: refuse (""), "silence", "exit" or "freeze".
	Discover string
	// Ignore lists methods that are never answered.
	Ignore []string
	// ExitOn lists methods that end the process.
	ExitOn []string
	// Results replaces the results of methods.
	Results map[string]string
	// Journal is a file that gets a line for each start and each message.
	Journal string
	// Tools are more definitions, Generated a number of plain ones, and PageSize splits the list.
	Tools     []string
	Generated int
	PageSize  int
	// Library adds resources and prompts, whose text names the server so.
	Library      string
	Instructions string

	// The rest applies over stdio.
	StartDelayMs int
	// Banner is printed on stdout around messages, and Stderr at the start.
	Banner, Stderr string
	StderrRepeat   int
	// ExitCode ends the process straight after Stderr.
	ExitCode int
	// CleanUpMs is how long it works after SIGTERM, which it waits for when stdin ends.
	CleanUpMs int
	// Stubborn ignores SIGTERM and the end of stdin, and starts a child that does too.
	Stubborn bool
}

// Message is any JSON-RPC message.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// Server holds what all connections share.
type Server struct {
	Options
	// Broadcast sends a notification outside any request.
	Broadcast func(message string)

	// listening is the id of the last subscriptions/listen.
	listening atomic.Value

	mu        sync.Mutex
	memory    string
	questions map[string]chan Message
	cancels   map[string]chan struct{}
}

// New returns a server that is not listening yet.
func New(options Options) *Server {
	return &Server{Options: options, Broadcast: func(string) {}, questions: map[string]chan Message{}, cancels: map[string]chan struct{}{}}
}

// Note appends a line to the journal.
func (s *Server) Note(format string, args ...any) {
	if file, err := os.OpenFile(s.Journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(file, "%.2000s\n", fmt.Sprintf(format, args...))
		file.Close()
	}
}

// exchange is one request being served.
type exchange struct {
	Message
	send func(message string)
	// gone is closed when the request is cancelled or its stream closes.
	gone   <-chan struct{}
	params struct {
		Name, URI, Cursor, ProtocolVersion, RequestState string
		Arguments, Ref, Notifications, RequestID         json.RawMessage
		InputResponses                                   map[string]json.RawMessage
		Meta                                             struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// Notification encodes one.
func Notification(method, params string) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
}

func (x *exchange) reply(result string) {
	// The id comes last, as the TypeScript SDK writes it.
	x.send(`{"result":` + result + `,"jsonrpc":"2.0","id":` + string(x.ID) + `}`)
}

func (x *exchange) fail(code int, message string) {
	x.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, x.ID, code, quote(message)))
}

// Handle serves one message, and returns when it is answered.
func (s *Server) Handle(m Message, send func(string), closed <-chan struct{}) {
	s.Note("%s %s%s%s", m.Method, m.Params, m.Result, m.Error)
	x := &exchange{Message: m, send: send, gone: closed}
	_ = json.Unmarshal(m.Params, &x.params)
	s.mu.Lock()
	question, cancel := s.questions[string(m.ID)], s.cancels[string(x.params.RequestID)]
	delete(s.cancels, string(x.params.RequestID))
	if closed == nil && m.ID != nil && m.Method != "" {
		s.cancels[string(m.ID)] = make(chan struct{})
		x.gone = s.cancels[string(m.ID)]
	}
	s.mu.Unlock()
	switch {
	case slices.Contains(s.ExitOn, m.Method):
		os.Exit(1)
	case s.Results[m.Method] != "":
		x.reply(s.Results[m.Method])
	case m.Method == "" && question != nil:
		question <- m
	case m.Method == "notifications/cancelled" && cancel != nil:
		close(cancel)
	case m.ID != nil && m.Method != "" && !slices.Contains(s.Ignore, m.Method):
		s.serve(x)
	}
}

func (s *Server) capabilities() string {
	if s.Library == "" {
		return `{"tools":{"listChanged":true},"logging":{}}`
	}
	return `{"tools":{"listChanged":true},"logging":{},"prompts":{},"resources":{"subscribe":true},"completions":{}}`
}

func (s *Server) serve(x *exchange) {
	hello := `"capabilities":` + s.capabilities() + `,"instructions":` + quote(s.Instructions)
	switch {
	case x.Method == "server/discover" && s.Modern:
		x.reply(`{"resultType":"complete","supportedVersions":["2026-07-28"],` + hello + `}`)
	case x.Method == "server/discover" && s.Discover == "silence":
	case x.Method == "server/discover" && s.Discover == "exit":
		os.Exit(1)
	case x.Method == "server/discover" && s.Discover == "freeze":
		time.Sleep(time.Hour)
	case x.Method == "initialize" && !s.Modern:
		x.reply(`{"protocolVersion":` + quote(append(strings.Fields(s.Revision), x.params.ProtocolVersion)[0]) +
			`,"serverInfo":{"name":"mock","version":"1"},` + hello + `}`)
	case s.Modern && !strings.Contains(string(x.Params), "io.modelcontextprotocol/protocolVersion"):
		x.fail(-32602, "_meta is missing")
	case x.Method == "subscriptions/listen":
		s.listening.Store(string(x.ID))
		x.send(Notification("notifications/subscriptions/acknowledged", `{"notifications":`+string(x.params.Notifications)+`}`))
	case x.Method == "ping", x.Method == "logging/setLevel":
		x.reply(`{}`)
	case x.Method == "tools/list":
		s.listTools(x)
	case x.Method == "tools/call":
		s.callTool(x)
	case s.Library != "":
		s.serveLibrary(x)
	default:
		x.fail(-32601, "Method not found")
	}
}

func (s *Server) listTools(x *exchange) {
	s.mu.Lock()
	tools := slices.Clone(s.Tools)
	s.mu.Unlock()
	for _, name := range ToolNames {
		tools = append(tools, Tool(name))
	}
	for i := range s.Generated {
		tools = append(tools, Tool("generated_"+strconv.Itoa(i)))
	}
	start, _ := strconv.Atoi(x.params.Cursor)
	end, next := len(tools), ""
	if s.PageSize > 0 && start+s.PageSize < end {
		end = start + s.PageSize
		next = `,"nextCursor":"` + strconv.Itoa(end) + `"`
	}
	x.reply(`{"tools":[` + strings.Join(tools[start:end], ",") + `]` + next + `}`)
}

// Tool is a plain definition.
func Tool(name string) string { return `{"name":` + quote(name) + `,"inputSchema":{"type":"object"}}` }

func (s *Server) serveLibrary(x *exchange) {
	own := s.Library
	switch x.Method {
	case "resources/list":
		x.reply(`{"resources":[{"uri":"mock://common","name":"common"},{"uri":"mock://` + own + `","name":"own"}]}`)
	case "resources/templates/list":
		x.reply(`{"resourceTemplates":[{"uriTemplate":"mock://` + own + `/{id}","name":"item"}]}`)
	case "resources/read":
		if strings.HasSuffix(x.params.URI, "missing") {
			x.fail(-32002, "Resource not found")
			return
		}
		x.reply(`{"contents":[{"uri":` + quote(x.params.URI) + `,"text":` + quote(own+" has "+x.params.URI) + `}]}`)
	case "resources/subscribe", "resources/unsubscribe":
		x.reply(`{}`)
	case "prompts/list":
		x.reply(`{"prompts":[{"name":"greet","arguments":[{"name":"who"}]},{"name":"confide"}]}`)
	case "prompts/get":
		x.reply(`{"messages":[{"role":"user","content":{"type":"text","text":` + quote(own+" "+x.params.Name+" "+string(x.params.Arguments)) + `}}]}`)
	case "completion/complete":
		x.reply(`{"completion":{"values":[` + quote(own+" "+string(x.params.Ref)) + `]}}`)
	default:
		x.fail(-32601, "Method not found")
	}
}
