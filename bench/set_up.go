package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // to fill the call log
)

// setUp says how much a console has. Each server has 50 tools, and there are five rules to a server.
type setUp struct {
	servers, calls int
	// things counts each of sessions, secrets, chats, one chat's messages, skills, prompts and resources.
	// There are a quarter as many users, API tokens, revisions and waiting approvals.
	things int
}

var (
	smallSetUp = setUp{servers: 3, calls: 1000, things: 8}
	largeSetUp = setUp{servers: 200, calls: 1000000, things: 200}
)

// document has the stdio server "up", and HTTP servers from "server1" on, of which the second asks for approval.
func (l *lab) document(size setUp) (object, error) {
	remote, err := l.upstreamEntry(true, 50)
	local, _ := l.upstreamEntry(false, 50)
	local["args"] = append(local["args"].([]string), "-library", strconv.Itoa(size.things))
	servers, deny := object{"up": local}, []string{}
	for i := 1; i < size.servers; i++ {
		servers[fmt.Sprint("server", i)] = remote
	}
	servers["server2"] = object{"url": remote["url"], "approval": "ask"}
	for i := range 5 * size.servers {
		deny = append(deny, fmt.Sprintf("server%d__tool_%d*", 1+i%(size.servers-1), 45+i/(size.servers-1)))
	}
	return object{"mcp": object{"servers": servers}, "tools": object{"deny": deny}}, err
}

// startTrial starts a console that has been used as much as size says.
func (l *lab) startTrial(size setUp) (*trial, error) {
	model := httptest.NewServer(scriptedModel(100, 100))
	l.cleanups = append(l.cleanups, model.Close)
	document, err := l.document(size)
	if err != nil {
		return nil, err
	}
	document["model"] = object{"baseUrl": model.URL, "name": "scripted"}
	c, err := l.newConsole(document, func(c *console) { document["skills"] = object{"paths": []string{filepath.Join(c.home, "skills")}} })
	if err != nil {
		return nil, err
	}
	t := &trial{lab: l, console: c, model: model.URL, figures: map[string]*figures{}}
	return t, inTurn(
		func() error { return fillCallLog(c.home, size) },
		func() error { return writeSkills(c.home, size.things) },
		func() error { return c.start(l) }, c.awaitServers,
		func() error {
			return c.repeat(size.things, `POST /sessions {"name":"session {n}"}`, `PUT /secrets/secret{n} {"value":"the value of secret {n}"}`)
		},
		func() error {
			return c.repeat(size.things/4, `POST /users {"name":"user{n}"}`, `POST /tokens {"name":"token {n}"}`, `PUT /calls/retention {"days":10{n}}`)
		},
		func() error { return t.fillChats(size.things) },
		func() error { return t.hold(size.things / 4) },
		func() (err error) { t.browser, err = c.signIn(); return err },
		// The first view sums the calls, which a console does as they come.
		func() error { _, err := t.browser.get("/activity"); time.Sleep(settle); return err },
	)
}

// repeat makes API requests, each written as its method, route and body, with {n} counting up.
func (c *console) repeat(count int, requests ...string) error {
	for n := range count {
		for _, request := range requests {
			if _, err := c.request(strings.ReplaceAll(request, "{n}", strconv.Itoa(n))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *console) request(text string) ([]byte, error) {
	method, rest, _ := strings.Cut(text, " ")
	route, body, _ := strings.Cut(rest, " ")
	return c.api(method, route, body)
}

// fillCallLog spreads the calls over the last week.
func fillCallLog(home string, size setUp) error {
	db, err := sql.Open("sqlite", filepath.Join(home, "console.db"))
	if err != nil {
		return err
	}
	_, err = db.Exec(`
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)
		INSERT INTO calls (id, duration_us, session_id, session_name, user_id, server, method, name, outcome, detail, arguments, result)
		SELECT ?1 - (?2 + 1 - i) * (600000000000 / ?2), 100 + i % 9000, s.id, s.name, s.owner_id, 'server' || (1 + i / 50 % ?3), 'tools/call',
			'server' || (1 + i / 50 % ?3) || '__tool_' || (i % 40), CASE WHEN i % 97 = 0 THEN 'error' ELSE 'ok' END, '', '', ''
		FROM n, (SELECT * FROM sessions LIMIT 1) AS s`, time.Now().UnixMicro(), size.calls, size.servers-1)
	return errors.Join(err, db.Close())
}

func writeSkills(home string, count int) (err error) {
	for i := range count {
		folder := filepath.Join(home, "skills", fmt.Sprint("skill-", i))
		text := fmt.Sprintf("---\nname: skill-%d\ndescription: Reviews records of kind %[1]d.\n---\n%s", i, strings.Repeat(line, 40))
		err = errors.Join(err, os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o600))
	}
	return err
}

// fillChats makes chats with a message each, and last, one with many.
func (t *trial) fillChats(count int) error {
	const message = `/messages {"text":"/tool up__big {\"bytes\":2000}"}`
	for i := range count + count/2 {
		var err error
		if i < count {
			t.chat, err = t.field("POST /chats", "id")
		}
		if err == nil {
			err = waitFor(func() error { _, err := t.request("POST /chats/" + t.chat + message); return err }) // it is refused during a turn
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hold makes calls that wait for approval, each in a session of its own, and returns once they are listed.
func (t *trial) hold(count int) error {
	for range count {
		t.held++
		token, err := t.field(fmt.Sprintf(`POST /sessions {"name":"held %d."}`, t.held), "token")
		if err != nil {
			return err
		}
		caller, err := dial(&side{url: t.url, token: token, prefix: "server2__"}, work{})
		if err != nil {
			return err
		}
		t.cleanups = append(t.cleanups, caller.close)
		go func() { _ = caller.request() }() // it may be denied, or never answered
	}
	return waitFor(func() error {
		list, err := t.api(http.MethodGet, "/approvals", "")
		if err == nil && !strings.Contains(string(list), fmt.Sprintf("held %d.", t.held)) {
			err = errors.New("the call does not wait for approval")
		}
		return err
	})
}
