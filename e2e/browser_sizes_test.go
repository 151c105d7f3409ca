package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/views"
)

// TestEveryPageFitsAnyNumberOfServers visits the pages that the number of servers can change.
func TestEveryPageFitsAnyNumberOfServers(t *testing.T) {
	t.Parallel()
	for _, count := range []int{0, 3, 200} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			t.Parallel()
			address, servers := serveHTTP(t, mock.NewHTTP(mock.Options{Library: "the library"})), object{}
			for i := range count {
				servers[fmt.Sprintf("team-%03d", i)] = object{"url": address + "/mcp"}
			}
			if count > 0 {
				servers["team-002"] = object{"command": "no-such-command"}
			}
			c := startConsole(t, sharedWithTeam(servers, newModel(t).section()))
			r := newTour(t, c, fmt.Sprintf("of-%d-admin", count))
			r.signIn(c.link)
			if count > 0 {
				r.waitText("#server-totals", fmt.Sprintf("%d of %d servers connected", count-1, count))
			}
			cl := c.connect(c.newToken("Laptop"), modern)
			for i := range min(count, 8) {
				cl.call(fmt.Sprintf("team-%03d__echo", i), nil)
			}
			r.pagesOfServersInUse()
			r.visit(http.StatusOK, views.ServersPath, views.CatalogPath, views.ImportPath, views.ExportPath, views.NodesPath, views.SecretsPath,
				views.ConfigPath, views.ConfigPath+"/history", views.ConfigPath+"/revision?id=1", views.EventsPath, views.UsersPath, views.DoctorPath, views.AccessPath)
			r.overlay(`#audiences button`, "Audience")
			r.overlay("#add-agent", "Add agent")
			r.overlay("#add-role", "Add role")

			ada := c.invite("ada", "member")
			ada.session("Laptop")
			r.who = fmt.Sprintf("of-%d-member", count)
			r.signIn(ada.link)
			r.pagesOfServersInUse()
		})
	}
}

func (r *tour) pagesOfServersInUse() {
	r.visit(http.StatusOK, views.ApprovalsPath, views.ActivityPath, views.LoginsPath, "/connect", views.SessionsPath)
	session := r.href("#sessions a", "Laptop")
	r.visit(http.StatusOK, session, session+"/disclosure", session+"/explain", session+"/settings")
	r.open(views.ChatPath)
	r.examine("new")
	r.overlay("#open-connectors", "Connectors")
	r.visit(http.StatusOK, evaluate[string](r.browser, `() => location.pathname`)+"/tools")
}
