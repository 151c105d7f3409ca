package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcpconsole/store/storetest"
)

func TestAnOutageTellsNoStrangerWhereTheDatabaseIs(t *testing.T) {
	t.Parallel()
	database := storetest.NewCluster(t)
	address, err := url.Parse(database.URL(t))
	must(t, err)
	c := startConsole(t, nil, "CONSOLE_DATABASE_URL="+address.String(), "CONSOLE_SECRET_KEY="+storetest.Key)
	database.Stop(t)

	var told strings.Builder
	for _, route := range []string{
		"GET /login", "POST /login", "GET /login/link?token=x", "GET /api/v1/servers", "GET /api/mcp/oauth/callback?state=x&code=x",
		"POST /mcp", "GET /node/link", "GET /metrics", "GET /readyz",
	} {
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, c.url+path, strings.NewReader("name=admin&password=a+guess"))
		must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer a-guess"}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Write(&told))
	}
	mustHold(t, told.String(), "The database cannot be reached")
	mustNotHold(t, told.String(), address.Host, address.Path[1:])
	eventually(t, func() error { return lacks(c.log.String(), address.Host) })

	// Whoever starts the console is told all of it.
	c.stop()
	mustHold(t, c.refused("serve", "--no-browser", "--listen", "127.0.0.1:0"), "cannot be reached", address.Host, "connection refused")
}
