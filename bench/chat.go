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

// scriptedModel calls the tool echo, and given its result, streams so many words.
func scriptedModel(words int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(delta, finish string) {
			fmt.Fprintf(w, `data: {"id":"1","object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
		}
		if !bytes.Contains(asked, []byte(`"tool_call_id"`)) {
			send(`{"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"up__echo","arguments":"{\"text\":\"hi\"}"}}]}`, `"tool_calls"`)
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
	for _, size := range []struct{ tools, words int }{{10, 100}, {1000, 100}, {10, 10000}} {
		model := httptest.NewServer(scriptedModel(size.words))
		l.cleanups = append(l.cleanups, model.Close)
		entry, _ := l.upstreamEntry(false, size.tools)
		document := withServers(object{"up": entry})
		document["model"] = object{"baseUrl": model.URL, "name": "scripted"}
		c, err := l.startConsole(document)
		if err == nil {
			err = l.report(fmt.Sprintf("chat turn with %d tools and a reply of %d words", size.tools, size.words), c.chatTurn)
		}
		if err != nil {
			return err
		}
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
