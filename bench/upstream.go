package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"

	"mcpconsole/internal/wire"
)

// upstream is an MCP server that does as little as it can, so that the gateway is what is measured.
type upstream struct {
	tools wire.Reply
	// library has the answers about prompts and resources, by method, if there are any.
	library map[string]wire.Reply
	texts   sync.Map
}

func serveUpstream(args []string) error {
	flags := flag.NewFlagSet("upstream", flag.ExitOnError)
	address := flags.String("http", "", "serve Streamable HTTP here, and not stdio")
	count := flags.Int("tools", 2, "how many tools to list")
	library := flags.Int("library", 0, "how many prompts and resources to list")
	if err := flags.Parse(args); err != nil {
		return err
	}
	u := newUpstream(*count)
	if *library > 0 {
		u.library = newLibrary(*library)
	}
	if *address != "" {
		return http.ListenAndServe(*address, u)
	}
	in, out := bufio.NewReaderSize(os.Stdin, 64<<10), bufio.NewWriterSize(os.Stdout, 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if u.answer(out, line) {
			_ = out.WriteByte('\n') // Flush reports it
		}
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

func newUpstream(count int) *upstream {
	tools := make([]wire.Raw, count)
	for i := range tools {
		name := fmt.Sprint("tool_", i)
		if i < 2 {
			name = []string{"echo", "big"}[i]
		}
		tools[i] = fmt.Appendf(nil, `{"name":%q,"description":"Looks up records of kind %d by a query, and returns the matching ones with their details.",`+
			`"inputSchema":{"type":"object","properties":{"text":{"type":"string","description":"What to look for."},`+
			`"bytes":{"type":"integer","description":"How much to return."}}},"annotations":{"readOnlyHint":true}}`, name, i)
	}
	return &upstream{tools: wire.Result(wire.Object{{Name: "tools", Value: wire.Array(tools)}})}
}

func newLibrary(count int) map[string]wire.Reply {
	var prompts, resources []object
	for i := range count {
		prompts = append(prompts, object{"name": fmt.Sprint("prompt_", i), "description": line, "arguments": []object{{"name": "topic"}}})
		resources = append(resources, object{"name": fmt.Sprint("Document ", i), "description": line, "uri": fmt.Sprint("bench://document/", i)})
	}
	result := func(name string, list []object) wire.Reply {
		return wire.Result(wire.Object{{Name: name, Value: wire.Encode(list)}})
	}
	return map[string]wire.Reply{
		wire.ListPrompts: result("prompts", prompts), wire.ListResources: result("resources", resources), wire.ListTemplates: result("resourceTemplates", nil),
		wire.ReadResource: result("contents", []object{{"uri": "bench://document/0", "text": line}}),
	}
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	if err != nil || r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
	} else if !u.answer(w, body) {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (u *upstream) answer(out io.Writer, request []byte) bool {
	m, err := wire.Parse(request)
	if err != nil || m.ID == nil {
		return false
	}
	reply, known := u.library[m.Method]
	switch m.Method {
	case wire.CallTool:
		if arguments := m.Params.Open("arguments"); m.Params.Text("name") == "big" {
			reply = u.text(string(arguments.Get("bytes")))
		} else {
			reply = wire.ToolText(arguments.Text("text"), false)
		}
	case wire.ListTools:
		reply = u.tools
	case wire.Ping:
		reply = wire.Result(wire.Object{})
	case wire.Initialize:
		offers := `{"tools":{}}`
		if u.library != nil {
			offers = `{"tools":{},"prompts":{},"resources":{}}`
		}
		reply = wire.Reply{Result: fmt.Appendf(nil, `{"protocolVersion":%s,"capabilities":%s,"serverInfo":{"name":"bench","version":"1"}}`, m.Params.Get("protocolVersion"), offers)}
	default:
		if !known {
			reply = wire.Fail(-32601, "Method not found")
		}
	}
	head, payload := wire.ResponseHead(nil, m.ID, reply)
	for _, part := range [][]byte{head, payload, []byte("}")} {
		_, _ = out.Write(part) // a gateway that has gone ends the input too
	}
	return true
}

// line is what large results are made of. Like real text, it needs escapes.
const line = "A line of a \"document\" that a tool has read, long enough to be like real text.\n"

func (u *upstream) text(size string) wire.Reply {
	if _, made := u.texts.Load(size); !made {
		count, _ := strconv.Atoi(size)
		u.texts.Store(size, wire.ToolText(string(bytes.Repeat([]byte(line), count/len(line))), false))
	}
	reply, _ := u.texts.Load(size)
	return reply.(wire.Reply)
}
