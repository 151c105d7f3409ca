package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

// scriptedModel asks for a result of so many bytes, and given it, streams so many words.
func scriptedModel(result, words int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(delta, finish string) {
			fmt.Fprintf(w, `data: {"id":"1","object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
		}
		if !bytes.Contains(asked, []byte(`"tool_call_id"`)) {
			send(fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"up__big","arguments":"{\"bytes\":%d}"}}]}`, result), `"tool_calls"`)
		} else {
			for range words {
				send(`{"content":"word "}`, "null")
			}
			send(`{"content":"THE END"}`, `"stop"`)
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// measureChat times a whole turn with one tool call, against a model that takes no time.
func measureChat(l *lab) error {
	for _, size := range []struct{ tools, result, words int }{{10, 100, 100}, {1000, 100, 100}, {10, 1 << 20, 100}, {10, 100, 10000}, {10, 100, 100000}} {
		model := httptest.NewServer(scriptedModel(size.result, size.words))
		l.cleanups = append(l.cleanups, model.Close)
		entry, _ := l.upstreamEntry(false, size.tools)
		document := withServers(object{"up": entry})
		document["model"] = object{"baseUrl": model.URL, "name": "scripted"}
		c, err := l.startConsole(document)
		if err != nil {
			return err
		}
		took, err := l.timed(c.chatTurn, nil)
		if err != nil {
			return err
		}
		fmt.Printf("%-32s %s with %d tools, a result of %d bytes and a reply of %d words\n", "chat turn", took, size.tools, size.result, size.words)
	}
	return nil
}

func (c *console) chatTurn() error {
	var chat struct{ ID string }
	created, err := c.api(http.MethodPost, "/chats", "")
	if err := errors.Join(err, json.Unmarshal(created, &chat)); err != nil {
		return err
	}
	if _, err := c.api(http.MethodPost, "/chats/"+chat.ID+"/messages", `{"text":"Echo hi."}`); err != nil {
		return err
	}
	return waitFor(func() error {
		text, err := c.api(http.MethodGet, "/chats/"+chat.ID, "")
		if err == nil && !bytes.Contains(text, []byte("THE END")) {
			time.Sleep(time.Millisecond)
			err = fmt.Errorf("the turn has not ended: %.400s", text)
		}
		return err
	})
}
