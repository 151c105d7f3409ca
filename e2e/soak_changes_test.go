//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
)

// kept is something that the soak asked for. Each waits in a queue, is looked for when it leaves, and is then removed.
type kept struct {
	name, value string
	// sure is set if the console acknowledged it, and changed if it acknowledged a second step too.
	sure, changed bool
}

// soakQueue is how many of each kind are kept, which is enough to carry them over a restart.
const soakQueue = 12

// api returns the status, which is 0 if no answer came.
func (s *soak) api(method, route string, body, result any) int {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.front.url+"/api/v1"+route, strings.NewReader(strings.TrimPrefix(toJSON(body), "null")))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.admin)
	response, err := http.DefaultClient.Do(request)
	var text []byte
	if err == nil {
		defer response.Body.Close()
		text, err = io.ReadAll(response.Body)
	}
	switch {
	case ctx.Err() != nil:
		s.t.Errorf("%s %s hung", method, route)
		return 0
	case err != nil:
		return 0
	case response.StatusCode == http.StatusInternalServerError, response.StatusCode == http.StatusUnauthorized:
		s.t.Errorf("%s %s: HTTP %d: %s", method, route, response.StatusCode, text)
	case response.StatusCode == http.StatusOK && result != nil:
		must(s.t, json.Unmarshal(text, result))
	}
	return response.StatusCode
}

// insist repeats a request until the console is there to answer it.
func (s *soak) insist(method, route string) (found bool, text string) {
	eventually(s.t, func() error {
		var result json.RawMessage
		status := s.api(method, route, nil, &result)
		if found, text = status == http.StatusOK, string(result); !found && status != http.StatusNotFound {
			return fmt.Errorf("%s %s: HTTP %d", method, route, status)
		}
		return nil
	})
	return found, text
}

// retire checks and removes the oldest of a queue, until so many are left.
func (s *soak) retire(queue *[]kept, left int, route string, parts func(kept) []string) {
	for ; len(*queue) > left; *queue = (*queue)[1:] {
		k := (*queue)[0]
		if found, text := s.insist("GET", route+k.name); k.sure && (!found || lacks(text, parts(k)...) != nil) {
			s.t.Errorf("%s%s was acknowledged as %+v, and is now: %s", route, k.name, k, text)
		} else if k.sure {
			s.count("found again:", strings.Trim(route, "/"))
		}
		s.insist("DELETE", route+k.name)
		if found, text := s.insist("GET", route+k.name); found {
			s.t.Errorf("%s%s was removed, and is still there: %s", route, k.name, text)
		} else if route == "/sessions/" && k.sure {
			s.revoked = append(s.revoked, k)
		}
	}
}

// edit adds a server by the API or in the document's text, or changes one that is running.
// One actor makes every edit, as an editor that saves over a newer file loses what was in it.
func (s *soak) edit(random *rand.Rand) {
	k, way := kept{name: s.newID("edit")}, oneOf(random, "API", "API", "text", "text", "restart")
	entry := object{"command": "unused", "enabled": false, "instruction": k.name}
	switch way {
	case "API":
		k.sure = s.api("POST", "/servers", object{"name": k.name, "entry": merged(entry, object{"env": object{"KEY": "secret of " + k.name}})}, nil) == http.StatusOK
	case "text":
		k.sure = s.editText(`"servers":{`, `"servers":{"`+k.name+`":`+toJSON(entry)+`,`)
	default:
		if random.IntN(2) == 0 && s.api("POST", "/servers/"+oneOf(random, soakServers[:6]...)+"/reconnect", nil, nil) == http.StatusOK {
			s.count("reconnect")
		} else if s.editText(`"Journal\":`, `"Journal\": `) { // a new argument restarts a server
			s.count("edit of a running server")
		}
		return
	}
	if k.sure {
		s.count("edit by", way)
	}
	s.edits = append(s.edits, k)
	s.retireEdits(soakQueue)
}

// editText replaces the first match in the file, or where there is none, in the document that the API gives.
func (s *soak) editText(old, next string) (done bool) {
	if s.database == nil {
		path := s.front.documentPath()
		text := strings.Replace(s.front.document(), old, next, 1)
		must(s.t, os.WriteFile(path+".new", []byte(text), 0o600))
		must(s.t, os.Rename(path+".new", path))
		return strings.Contains(text, next)
	}
	var source struct{ Text, Version string }
	return s.api("GET", "/document", nil, &source) == http.StatusOK && strings.Contains(source.Text, old) &&
		s.api("PUT", "/document", object{"text": strings.Replace(source.Text, old, next, 1), "version": source.Version}, nil) == http.StatusOK
}

func (s *soak) retireEdits(left int) {
	s.retire(&s.edits, left, "/servers/", func(k kept) []string { return []string{`"instruction":"` + k.name + `"`} })
}

// session makes one, calls a tool with it, switches that tool off, and finds it refused.
func (s *soak) session(random *rand.Rand) {
	var made struct{ Token string }
	k := kept{name: s.newID("session")}
	if k.sure = s.api("POST", "/sessions", object{"name": k.name}, &made) == http.StatusOK; k.sure {
		k.value = made.Token
		cl := &client{t: s.t, url: s.front.url + "/mcp", token: made.Token, version: modern, heard: &output{}, answer: s.clients[0].answer}
		s.callDirectly(cl, random)
		if k.changed = s.api("POST", "/sessions/"+k.name+"/switches", object{"tool": "stdio__echo", "on": false}, nil) == http.StatusOK; k.changed {
			id := s.newID("call")
			s.note(&s.denied, id)
			s.count("switch")
			<-cl.begin(s.t.Context(), "stdio__echo", object{"id": id})
		}
	}
	s.sessions = append(s.sessions, k)
	s.retireSessions(soakQueue)
}

func (s *soak) retireSessions(left int) {
	s.retire(&s.sessions, left, "/sessions/", func(k kept) []string { return map[bool][]string{true: {`"switchedOff":1`}}[k.changed] })
}

// chat has one turn, in which the model calls a tool.
func (s *soak) chat(random *rand.Rand) {
	var made struct{ ID string }
	if s.api("POST", "/chats", nil, &made) != http.StatusOK {
		return
	}
	k := kept{name: made.ID, value: s.newID("call")}
	k.sure = s.api("POST", "/chats/"+k.name+"/messages", object{"text": "Use " + k.value}, nil) == http.StatusOK
	if random.IntN(5) == 0 && s.api("POST", "/chats/"+k.name+"/stop", nil, nil) == http.StatusOK {
		s.count("chat turn stopped")
	}
	eventually(s.t, func() error {
		_, text := s.insist("GET", "/chats/"+k.name)
		k.changed = strings.Contains(text, "["+k.value+"]")
		return lacks(text, `"busy":false`)
	})
	if k.changed {
		s.note(&s.answered, k.value)
		s.count("chat turn answered")
	}
	s.chats = append(s.chats, k)
	s.retireChats(soakQueue)
}

func (s *soak) retireChats(left int) {
	s.retire(&s.chats, left, "/chats/", func(k kept) []string {
		return []string{"Use " + k.value, map[bool]string{true: "[" + k.value + "]"}[k.changed]}
	})
}
