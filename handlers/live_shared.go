package handlers

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/a-h/templ"

	"mcpconsole/views"
)

// drawing is the live parts of a page that is the same for all who may see it,
// so that a change is drawn once however many have the page open.
type drawing struct {
	mu    sync.Mutex
	url   string
	began time.Time
	page  views.Page
}

// shared wraps the load of such a page. A stream takes what another drew, if
// that drawing began after this stream woke.
func (d *drawing) shared(x *Exchange, load func() (views.Page, error)) func() (views.Page, error) {
	if !x.byDatastar() {
		return load
	}
	return func() (views.Page, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.url == x.r.URL.RequestURI() && d.began.After(x.woke) {
			return d.page, nil
		}
		began := time.Now()
		page, err := load()
		for i := 0; err == nil && i < len(page.Live); i++ {
			var html string
			html, err = drawn(context.WithoutCancel(x.ctx), page.Live[i])
			page.Live[i] = markup(html)
		}
		if err == nil {
			d.url, d.began, d.page = x.r.URL.RequestURI(), began, page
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
