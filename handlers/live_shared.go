package handlers

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/a-h/templ"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// drawing is the live parts of a page that is the same for all who may see it,
// so that a change is drawn once however many have the page open.
type drawing struct {
	mu    sync.Mutex
	url   string
	began time.Time
	// changes is the gateway's count when it began.
	changes uint64
	page    views.Page
}

// drawingLasts bounds how late a shared page shows what sends no notice, such as a latency.
const drawingLasts = 250 * time.Millisecond

// shared wraps the load of such a page. A stream takes what another drew, if
// that drawing began after the last change that this stream has seen.
func (d *drawing) shared(x *Exchange, g *gateway.Gateway, load func() (views.Page, error)) func() (views.Page, error) {
	if !x.byDatastar() {
		return load
	}
	return func() (views.Page, error) {
		seen := g.Changes()
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.url == x.r.URL.RequestURI() && d.changes >= seen && time.Since(d.began) < drawingLasts {
			return d.page, nil
		}
		began, changes := time.Now(), g.Changes()
		page, err := load()
		for i := 0; err == nil && i < len(page.Live); i++ {
			var html string
			html, err = drawn(context.WithoutCancel(x.ctx), page.Live[i])
			page.Live[i] = markup(html)
		}
		if err == nil {
			d.url, d.began, d.changes, d.page = x.r.URL.RequestURI(), began, changes, page
		}
		return page, err
	}
}

func drawn(ctx context.Context, part templ.Component) (string, error) {
	if html, done := part.(markup); done {
		return string(html), nil
	}
	html, err := templ.ToGoHTML(ctx, part)
	return string(html), err
}

// markup is a part that is already drawn.
type markup string

func (m markup) Render(_ context.Context, w io.Writer) error {
	_, err := io.WriteString(w, string(m))
	return err
}
