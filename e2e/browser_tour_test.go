package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/go-chi/chi/v5"

	"mcpconsole/internal/gateway"
	"mcpconsole/web"
)

// tour looks at pages and dialogs, and notes the routes that drew them.
type tour struct {
	*browser
	routes chi.Routes
	seen   map[string]bool
	who    string
	audits bool
}

func newTour(t *testing.T, c *console, who string) *tour {
	routes := web.New(web.Options{Gateway: new(gateway.Gateway), CookieKey: make([]byte, 32)}).(chi.Routes)
	return &tour{browser: newBrowser(t, c.url), routes: routes, seen: map[string]bool{}, who: who}
}

func (r *tour) examine(state string) {
	r.t.Helper()
	path := evaluate[string](r.browser, `() => location.pathname`)
	route := r.routes.Find(chi.NewRouteContext(), http.MethodGet, path)
	r.seen[route] = true
	name := strings.NewReplacer("/", "-", "{", "", "}", "", " ", "-").Replace(strings.TrimSpace("tour-" + r.who + route + " " + state))
	r.lookAt(name, r.audits)
}

// visit examines pages, each of which must come with that status and not by a redirect.
func (r *tour) visit(status int, paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		r.open(path)
		if got := evaluate[[2]int](r.browser, `() => performance.getEntriesByType('navigation').flatMap(e => [e.responseStatus, e.redirectCount])`); got != [2]int{status, 0} {
			r.t.Errorf("%s came with status and redirects %v", path, got)
		}
		r.examine(parameter(r.t, path, "name") + parameter(r.t, path, "q"))
	}
}

// overlay examines the dialog or menu that a button opens, once it says text.
func (r *tour) overlay(button, text string) {
	r.t.Helper()
	const overlays = "dialog[open], :popover-open:not(#toasts)"
	r.click(button)
	r.waitText(overlays, text)
	r.examine(text)
	r.press(kb.Escape)
	r.waitGone(overlays)
}

func (r *tour) href(selector, text string) string {
	r.t.Helper()
	r.waitText(selector, text)
	return evaluate[string](r.browser, `(selector, text) => (`+findVisible+`)(selector, text).getAttribute('href')`, selector, text)
}
