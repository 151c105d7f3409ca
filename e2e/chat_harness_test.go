package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"mcpconsole/e2e/mock"
)

// scriptedModel is an OpenAI-compatible endpoint that plays one cue for each request.
type scriptedModel struct {
	t   testing.TB
	url string

	mu       sync.Mutex
	cues     []cue
	requests []string
	keys     []string
}

type cue func(w http.ResponseWriter, r *http.Request)

func newModel(t testing.TB) *scriptedModel { return newModelOn(t, serveHTTP) }

func newModelOn(t testing.TB, serve func(testing.TB, http.Handler) string) *scriptedModel {
	m := &scriptedModel{t: t}
	m.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		m.requests, m.keys = append(m.requests, string(body)), append(m.keys, r.Header.Get("Authorization"))
		next := fails(http.StatusTeapot, `{"error":{"message":"the script has run out"}}`)
		if len(m.cues) > 0 && r.URL.Path == "/v1/chat/completions" {
			next, m.cues = m.cues[0], m.cues[1:]
		}
		m.mu.Unlock()
		next(w, r)
	})) + "/v1"
	return m
}

func (m *scriptedModel) will(cues ...cue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cues = append(m.cues, cues...)
}

func (m *scriptedModel) asked() (requests, keys []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests, m.keys
}

func (m *scriptedModel) lastRequest() string {
	requests, _ := m.asked()
	return requests[len(requests)-1]
}

// offered names the tools of the last request, as a JSON list.
func (m *scriptedModel) offered() string {
	var names []string
	for _, tool := range fromJSON[struct{ Tools []struct{ Function object } }](m.t, m.lastRequest()).Tools {
		names = append(names, tool.Function["name"].(string))
	}
	return toJSON(names)
}

func streamChunk(w http.ResponseWriter, delta object, finish any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", toJSON(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	if finish != nil {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
	w.(http.Flusher).Flush()
}

func says(text string) cue { return pauses(text, nil, "") }

// pauses says the rest once resume is closed, if there is one.
func pauses(first string, resume <-chan struct{}, rest string) cue {
	return func(w http.ResponseWriter, r *http.Request) {
		if streamChunk(w, object{"content": first}, nil); resume != nil {
			select {
			case <-resume:
			case <-r.Context().Done():
				return
			}
		}
		streamChunk(w, object{"content": rest}, "stop")
	}
}

// callsTools takes names and arguments in turn, and sends each call's arguments in two pieces.
func callsTools(pairs ...string) cue {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(pairs); i += 2 {
			arguments := pairs[i+1]
			streamChunk(w, object{"tool_calls": []object{{
				"index": i / 2, "id": fmt.Sprint("call_", i), "type": "function", "extra_content": object{"signature": "signed"},
				"function": object{"name": pairs[i], "arguments": arguments[:len(arguments)/2]},
			}}}, nil)
			streamChunk(w, object{"tool_calls": []object{{"index": i / 2, "function": object{"arguments": arguments[len(arguments)/2:]}}}}, nil)
		}
		streamChunk(w, object{}, "tool_calls")
	}
}

func fails(status int, body string, headers ...string) cue {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Should-Retry", "false")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func (m *scriptedModel) section(more ...object) object {
	return object{"model": merged(object{"baseUrl": m.url, "name": "scripted-1"}, more...)}
}

// chatConsole starts a console with a model and the mock server "m", whose calls are never asked about.
func chatConsole(t testing.TB, options mock.Options, settings ...object) (*console, *scriptedModel, journal) {
	model, notes := newModel(t), newJournal(t)
	options.Journal = string(notes)
	c := startConsole(t, sharedWithTeam(object{"m": stdioMock(t, options, object{"approval": "allow"})}, model.section(settings...)))
	c.await("m", "connected")
	return c, model, notes
}

// talk is one conversation, by the API.
type talk struct {
	c  *console
	id string
}

func (c *console) talk() talk {
	return talk{c, fromJSON[struct{ ID string }](c.t, c.api("POST", "/chats", nil)).ID}
}

func (k talk) route(suffix string) string { return "/chats/" + k.id + suffix }

func (k talk) send(text string) { k.c.api("POST", k.route("/messages"), object{"text": text}) }

// await waits until the conversation holds every part, and returns it.
func (k talk) await(parts ...string) (text string) {
	k.c.t.Helper()
	eventually(k.c.t, func() error {
		text = k.c.api("GET", k.route(""), nil)
		return lacks(text, parts...)
	})
	return text
}

func (k talk) settled() string { return k.await(`"busy":false`) }

// say sends a message, and returns the conversation once its turn has ended.
func (k talk) say(text string) string {
	k.c.t.Helper()
	k.send(text)
	return k.settled()
}

func (c *console) openChat(link string) *browser {
	b := newBrowser(c.t, c.url)
	b.signIn(link)
	b.open("/chat")
	return b
}

// say types a message and presses Enter, once no reply is on its way.
func (b *browser) say(text string) {
	b.t.Helper()
	b.draft(text)
	if strings.HasPrefix(text, "/") {
		b.click("#send") // Enter would pick a suggestion, if they had arrived by then
		return
	}
	b.do(chromedp.KeyEvent("\r"))
}

// draft types a message once the last one is over, before which Enter sends nothing.
func (b *browser) draft(text string) {
	b.t.Helper()
	b.waitFor("#send:not([aria-busy])")
	b.waitGone("#stop")
	b.fill("#prompt", text)
}
