package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// queries replace the plain read of their route. A download is as long as what it holds, so its time is bounded.
var queries = map[string][]string{
	"/calls":                      {"", "?server=server1", "?outcome=denied", "?tool=tool_39", "?tool=nothing", "?session=bench"},
	"/calls.csv":                  {"?since=10m"},
	"/events":                     {"", "?search=nothing"},
	"/sessions/{session}/explain": {"?tool=up__echo"},
	"/skills":                     {"", "?session={session}"},
	"/servers/{name}/login":       nil, // it needs an OAuth provider
	"/sign-ins/{id}":              nil, // it waits for a person
}

const apiWrites = `
	POST /servers/up/call {"tool":"echo","arguments":{"text":"hi"}}
	POST /servers/up/call {"tool":"big","arguments":{"bytes":1048576}}
	POST /servers {"name":"new{n}","entry":{"url":"{model}","enabled":false}}
	PUT /servers/new{n}/secrets/headers.X-Key {"value":"a key that is long enough"}
	DELETE /servers/new{n}
	PUT /servers/server1/enabled {"enabled":false}
	PUT /servers/server1/enabled {"enabled":true}
	POST /import {"dryRun":true,"file":{"text":"{\"mcpServers\":{\"new\":{\"url\":\"{model}\"}}}"}}
	PUT /document {"version":"{version}","text":"// {n}\n{document}"}
	POST /document/reload
	POST /doctor {}
	POST /access/preview {"agents":{"narrow":{"servers":["up"]}}}
	POST /access {"agents":{"narrow{n}":{"servers":["up"]}}}
	POST /access/preview {"agents":{"default":{"tools":{"deny":["*__tool_{n}"]}}}}
	POST /access {"agents":{"default":{"tools":{"deny":["*__tool_{n}"]}}}}
	POST /access {"agents":{"default":{}}}
	PUT /secrets/new {"value":"a value that is long enough"}
	DELETE /secrets/new
	POST /sessions {"name":"new{n}"}
	PATCH /sessions/new{n} {"posture":"guarded"}
	POST /sessions/new{n}/switches {"tool":"up__echo","on":false}
	DELETE /sessions/new{n}
	POST /approvals/{approval} {"answer":"session"}
	DELETE /grants/{grant}
	POST /users {"name":"new{n}"}
	PATCH /users/new{n} {"disabled":true}
	POST /tokens {"name":"new{n}"}
	DELETE /tokens/new{n}
	POST /chats
	PATCH /chats/{chat} {"title":"Title {n}"}
	DELETE /chats/{spare}`

// timeAPI times every read that the API describes, and the main writes.
func (t *trial) timeAPI() error {
	var described struct{ Paths map[string]object }
	text, err := t.request("GET /openapi.json")
	if err := errors.Join(err, json.Unmarshal(text, &described)); err != nil {
		return err
	}
	var reads strings.Builder
	for _, route := range slices.Sorted(maps.Keys(described.Paths)) {
		variants, special := queries[route]
		if !special {
			variants = []string{""}
		}
		if described.Paths[route]["get"] == nil {
			continue
		} else if _, err := t.fill(route, 0); errors.Is(err, errUnknown) || variants == nil {
			t.missed = append(t.missed, "GET "+route)
			continue
		}
		for _, query := range variants {
			reads.WriteString("GET " + route + query + "\n")
		}
	}
	run := func(line string) error { _, err := t.request(line); return err }
	return inTurn(func() error { return t.play("API ", reads.String(), run) }, func() error { return t.play("API ", apiWrites, run) }, t.awaitServers)
}
