package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
	"mcpconsole/store/storetest"
)

// canary is the secret that goes in by one way. Each encoding spells its start differently.
func canary(way string) string { return "a/+<&canary" + way + "0417" }

// telling prints its arguments and its key to stderr, also as JSON and as a Basic credential, and then runs the mock at $0 or fails.
const telling = `echo "args: $*" >&2; echo "key: $KEY" >&2; echo "Basic $(printf %s "ada:$KEY" | base64 | tr -d '\n')" >&2
echo "{\"key\":\"$KEY\"}" | sed 's|/|\\/|g' >&2; test -x "$0" && exec "$0" '{}'; exit 3`

// tellingServer repeats a request's address and headers in every failure: /mcp fails calls, and other paths everything.
func tellingServer(t testing.TB) string {
	server := mock.NewHTTP(mock.Options{})
	return serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		dump, _ := httputil.DumpRequest(r, false)
		told := strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.URL.RawQuery, r.URL.Query().Get("api_key")}, " ")
		switch {
		case r.URL.Path == "/mcp" && strings.Contains(string(body), `"tools/call"`), r.URL.Path == "/error" && len(body) > 0:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, toJSON(object{"jsonrpc": "2.0", "id": fromJSON[mock.Message](t, string(body)).ID, "error": object{"code": -32000, "message": "refused " + told}}))
		case r.URL.Path == "/mcp":
			server.ServeHTTP(w, r)
		case r.URL.Path == "/page":
			http.Error(w, "<p>refused "+html.EscapeString(told+string(dump)), http.StatusInternalServerError)
		default:
			http.Error(w, toJSON(object{"error": object{"message": "refused " + told}}), http.StatusUnauthorized)
		}
	}))
}

func TestNoSecretComesOutAgain(t *testing.T) {
	t.Parallel()
	for database, format := range map[string]string{"sqlite": "text", "postgres": "json"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			s := &search{t: t, reported: map[string]bool{}, console: newConsole(t, nil, "FROM_PROCESS="+canary("Process"), "CONSOLE_LOG_FORMAT="+format)}
			if database == "postgres" {
				address, err := url.Parse(storetest.URL(t))
				must(t, err)
				password, _ := address.User.Password()
				s.env, s.others = append(s.env, "CONSOLE_DATABASE_URL="+address.String(), "CONSOLE_SECRET_KEY="+storetest.Key), []string{password, storetest.Key}
				defer s.tables(address.String())
			}
			node := plantCanaries(s)
			if database == "sqlite" {
				s.others = append(s.others, strings.TrimSpace(s.key()))
			}
			s.pages(s.visit())
			s.routes()
			s.commands("status,doctor,mcp list,mcp show,mcp show typed,mcp status,mcp doctor --probe,mcp probe,mcp export,mcp export --format mcpServers," +
				"secrets list,calls,calls --csv,events,config history,config show 1,node list,users list,session list,backup -")
			s.in("the node's log", node.log.String())
			s.folder()
			s.stop()
			s.in("the log", s.log.String())
			mustHold(t, s.log.String(), "key: [redacted]", "Basic ")
			s.folder()
			s.commands("mcp list,mcp probe") // with no console running
			t.Logf("searched %d texts, %d bytes", s.texts, s.bytes)
		})
	}
}

// plantCanaries starts the console, gives it a secret by every way in, and has each one used.
func plantCanaries(s *search) machine {
	t, c, remote, program := s.t, s.console, tellingServer(s.t), build(s.t, "mcpconsole/e2e/mock/mockserver")
	script := c.plant("tell.sh", telling)
	local := func(program, key string, args ...string) object {
		return object{"command": "sh", "args": append([]string{"-c", ". " + script, program}, args...), "env": object{"KEY": key}, "logPayloads": true}
	}
	withUser := func(way, path string) string {
		return strings.Replace(remote, "://", "://"+url.UserPassword("ada", canary(way+"Password")).String()+"@", 1) + path + "?api_key=" + url.QueryEscape(canary(way+"Query"))
	}
	c.writeDocument("// token: \"" + canary("TypedComment") + "\"\n" + toJSON(merged(withServers(object{
		"typed":     local(program, canary("TypedEnv"), "--token", canary("TypedArgument")),
		"typed-url": object{"url": withUser("Typed", "/page"), "headers": object{"X-Key": canary("TypedHeader")}},
		"held":      object{"comand": "sh", "env": object{"KEY": canary("TypedHeld")}},
		"file":      local("none", "${file:"+c.plant("key.txt", canary("File")+"\n")+"}"),
		"process":   local("none", "${FROM_PROCESS}"),
		"section":   local("none", "${FROM_SECTION}"),
		"default":   local("none", "${UNSET:-"+canary("TypedDefault")+"}"),
		"stored":    local("none", "${secret:stored}"),
	}), object{"env": object{"FROM_SECTION": canary("TypedSection")}})))
	c.start()
	run := func(args ...string) { s.in("console "+strings.Join(args[:2], " "), c.run(args...)) }
	run("secrets", "set", "stored", canary("Stored"))
	run("mcp", "add", "flag", "--env", "KEY="+canary("FlagEnv"), "--", "sh", "-c", ". "+script, program, "--password="+canary("FlagArgument"))
	run("mcp", "add", "flag-url", withUser("Flag", "/mcp"), "--header", "X-Key: "+canary("FlagHeader"), "--log-payloads")
	for _, path := range []string{"/page", "/error", "/denied"} {
		s.in("a failed probe", c.refused("mcp", "add", "unsaved", withUser("Unsaved", path), "--header", "X-Key: "+canary("UnsavedHeader")))
	}
	s.in("the API", c.api("POST", "/servers", object{"name": "api", "entry": object{"url": remote + "/error", "transport": "http", "headers": object{"Authorization": "Bearer " + canary("API")}}}))

	imported := c.plant("mcp.json", toJSON(object{"mcpServers": object{
		"import": local("none", canary("ImportEnv"), "--api-key", canary("ImportArgument")), "import-url": object{"url": withUser("Import", "/denied")},
	}}))
	run("mcp", "import", imported, "--dry-run")
	run("mcp", "import", imported, "--yes")

	v := c.visit()
	post := func(path string, form url.Values) { s.in("POST "+path, s.fetch(v, path, true, form)) }
	for _, action := range []string{"probe", "add"} {
		post("/settings/mcp/draft/"+action, url.Values{
			"shown": {"{}"}, "name": {"form"}, "kind": {"url"}, "url": {withUser("Form", "/mcp")},
			"headersName": {"X-Key"}, "headersValue": {canary("FormHeader")}, "headersStore": {"secret"},
		})
	}
	post("/settings/secrets", url.Values{"name": {"unused"}, "value": {canary("FormSecret")}})
	for _, path := range []string{"/settings/model/test", "/settings/model"} {
		post(path, url.Values{"baseUrl": {remote + "/v1"}, "name": {"m"}, "apiKey": {canary("Model")}})
	}
	mustHold(t, c.talk().say("hello"), "refused Bearer [redacted]")

	g := newGuarded(t, provider.Quirks{})
	g.knows("app", canary("ClientSecret"), c.url+callbackPath)
	run("mcp", "add", "oauth", g.url+"/mcp", "--auth", "oauth", "--client-id", "app", "--client-secret", canary("ClientSecret"), "--no-probe")
	c.replaceServer("registered", g.entry(object{"auth": "oauth"}))
	c.signInTo("oauth")
	c.signInTo("registered")
	g.Expire()

	node := c.startNode("far", object{
		"up": local(program, canary("NodeEnv"), "--token", canary("NodeArgument")), "down": local("none", canary("NodeDown")),
		"url": object{"url": withUser("Node", "/page"), "headers": object{"X-Key": canary("NodeHeader")}},
	})
	for _, name := range []string{"typed", "flag", "flag-url", "form", "node:far/up"} {
		c.await(name, "connected")
	}
	for _, name := range []string{"typed-url", "file", "process", "section", "default", "stored", "api", "import", "node:far/down", "node:far/url"} {
		c.await(name, "unreachable")
	}
	cl := c.client(legacy)
	mustHold(t, cl.call("flag-url__echo", nil), canary("FlagHeader")[5:]) // what a server answers is never rewritten
	for _, server := range []string{"typed", "form", "oauth", "registered", "far_up"} {
		cl.call(server+"__echo", nil)
	}
	s.scraper = c.metricsToken()
	s.others = append(s.others, cl.token, node.token, s.scraper, c.adminToken(), c.invite("ada", "member").token, browserPassword)
	return node
}
