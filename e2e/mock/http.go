package mock

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// HTTP serves a mock over Streamable HTTP at /mcp, and over legacy SSE at /sse.
type HTTP struct {
	*Server
	// LostStatus answers an unknown session. The default is 404.
	LostStatus int

	sessions sync.Map
	// streams holds the send function of each open stream, by its id.
	streams sync.Map
}

// NewHTTP returns the handler.
func NewHTTP(options Options) *HTTP {
	h := &HTTP{Server: New(options), LostStatus: http.StatusNotFound}
	h.Broadcast = func(message string) {
		for _, send := range h.streams.Range {
			send.(func(string))(message)
		}
	}
	return h
}

// Forget drops every session, as a restart would.
func (h *HTTP) Forget() { h.sessions.Clear() }

func (h *HTTP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var m Message
	if r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&m) != nil {
		http.Error(w, "bad JSON", http.StatusBadRequest)
		return
	}
	switch route := r.Method + " " + r.URL.Path; route {
	case "GET /sse":
		id := rand.Text()
		h.hold(w, r, id, "event: endpoint\ndata: /messages?id="+id+"\n\n")
	case "POST /messages":
		if send, open := h.streams.Load(r.URL.Query().Get("id")); open {
			go h.Handle(m, send.(func(string)), nil)
			w.WriteHeader(http.StatusAccepted)
		} else {
			http.NotFound(w, r)
		}
	case "POST /mcp", "GET /mcp", "DELETE /mcp":
		h.serveStreamable(w, r, m)
	default:
		http.Error(w, "no such route", http.StatusMethodNotAllowed)
	}
}

func (h *HTTP) serveStreamable(w http.ResponseWriter, r *http.Request, m Message) {
	_, known := h.sessions.Load(r.Header.Get("Mcp-Session-Id"))
	switch {
	case m.Method == "initialize" && !h.Modern:
		id := rand.Text()
		h.sessions.Store(id, true)
		w.Header().Set("Mcp-Session-Id", id)
	case h.Modern && r.Header.Get("Mcp-Method") != m.Method:
		http.Error(w, "Mcp-Method does not match", http.StatusBadRequest)
		return
	case h.Modern:
	case r.Header.Get("Mcp-Session-Id") == "":
		http.Error(w, "no session", http.StatusBadRequest)
		return
	case !known:
		http.Error(w, "unknown session", h.LostStatus)
		return
	}
	switch {
	case r.Method == http.MethodGet:
		h.hold(w, r, rand.Text(), ":\n\n")
	case m.Method == "subscriptions/listen":
		h.hold(w, r, rand.Text(), "data: "+Notification("notifications/subscriptions/acknowledged", `{"notifications":{}}`)+"\n\n")
	case r.Method == http.MethodDelete || m.ID == nil || m.Method == "":
		h.Handle(m, nil, nil)
		w.WriteHeader(http.StatusAccepted)
	default:
		h.answer(w, r, m)
	}
}

// answer replies in JSON, unless something comes before the reply.
func (h *HTTP) answer(w http.ResponseWriter, r *http.Request, m Message) {
	streaming, answered := false, false
	h.Handle(m, func(message string) {
		answered = !strings.HasPrefix(message, `{"jsonrpc":"2.0","method"`) && !strings.HasPrefix(message, `{"jsonrpc":"2.0","id":"q`)
		switch {
		case message == hangUp:
			panic(http.ErrAbortHandler)
		case answered && !streaming:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, message)
		default:
			streaming = true
			writeEvent(w, "data: "+message+"\n\n")
		}
	}, r.Context().Done())
	if !answered {
		<-r.Context().Done()
	}
}

func writeEvent(w http.ResponseWriter, event string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, event)
	_ = http.NewResponseController(w).Flush()
}

func (h *HTTP) hold(w http.ResponseWriter, r *http.Request, id, opening string) {
	messages := make(chan string, 64)
	h.streams.Store(id, func(message string) { messages <- message })
	defer h.streams.Delete(id)
	writeEvent(w, opening)
	h.Note("stream open")
	for {
		select {
		case message := <-messages:
			if message == hangUp {
				return
			}
			writeEvent(w, "data: "+message+"\n\n")
		case <-r.Context().Done():
			return
		}
	}
}
