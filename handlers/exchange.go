package handlers

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/starfederation/datastar-go/datastar"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/views"
)

// MaxBody bounds a posted form. An admin's may hold a document besides.
const MaxBody = 4 << 20

// errGone marks a failed write, which needs no report.
var errGone = errors.New("the browser has gone")

// Exchange is one request and its reply. It is not safe for concurrent use.
type Exchange struct {
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	user auth.User
	sse  *datastar.ServerSentEventGenerator
}

func newExchange(w http.ResponseWriter, r *http.Request) *Exchange {
	return &Exchange{w: w, r: r, ctx: r.Context(), user: auth.UserFrom(r.Context())}
}

func (x *Exchange) byDatastar() bool { return x.r.Header.Get("Datastar-Request") != "" }

func (x *Exchange) readForm(limit int64) error {
	x.r.Body = http.MaxBytesReader(x.w, x.r.Body, limit)
	err := x.r.ParseForm()
	if err == nil {
		err = x.r.ParseMultipartForm(limit)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.New(fault.Invalid, "The form is larger than the limit of %d MB.", limit>>20)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return fault.New(fault.Invalid, "The request could not be read.")
	}
	// Browsers post every line break as CR LF.
	for _, values := range x.r.PostForm {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return nil
}

func (x *Exchange) query(name string) string { return x.r.URL.Query().Get(name) }

func (x *Exchange) field(name string) string { return x.r.PostForm.Get(name) }

// lines reads a list of names, which is nil if there are none.
func (x *Exchange) lines(field string) (lines []string) {
	for line := range strings.Lines(x.field(field)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// switchedOn reads what a views.Switch posted.
func (x *Exchange) switchedOn() bool { return x.query("on") == "true" }

// render answers with a whole page.
func (x *Exchange) render(status int, page templ.Component) error {
	html, err := x.html(page)
	if err != nil {
		return err
	}
	x.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	x.w.WriteHeader(status)
	_, err = x.w.Write([]byte(html))
	return gone(err)
}

func (x *Exchange) html(part templ.Component) (string, error) {
	return drawn(x.ctx, part)
}

// patch morphs the element that has the same id as part, unless options say otherwise.
func (x *Exchange) patch(part templ.Component, options ...datastar.PatchElementOption) error {
	html, err := x.html(part)
	if err != nil {
		return err
	}
	return x.send(html, options...)
}

// send is the only writer of events. A carriage return ends a line in SSE, so
// one in a server's text could forge an event.
func (x *Exchange) send(html string, options ...datastar.PatchElementOption) error {
	if x.sse == nil {
		x.w.Header().Set("X-Accel-Buffering", "no")
		x.sse = datastar.NewSSE(x.w, x.r)
	}
	return gone(x.sse.PatchElements(strings.ReplaceAll(html, "\r", "&#13;"), options...))
}

// keepAlive writes a comment to an open stream. A failed write ends the request's context.
func (x *Exchange) keepAlive() {
	_, _ = x.w.Write([]byte(":\n\n"))
	_ = http.NewResponseController(x.w).Flush()
}

func gone(err error) error {
	if err != nil {
		return errGone
	}
	return nil
}

func (x *Exchange) announce(notice templ.Component) error {
	return x.patch(notice, datastar.WithSelectorID("toasts"), datastar.WithModeAppend())
}

func (x *Exchange) toast(tone views.Tone, text string) error {
	return x.announce(views.Toast(tone, text))
}

func (x *Exchange) effect(kind, target, text string) error {
	return x.announce(views.Effect(kind, target, text))
}

// reveal patches part, whose id is given, and scrolls it into view.
func (x *Exchange) reveal(id string, part templ.Component) error {
	if err := x.patch(part); err != nil {
		return err
	}
	return x.effect("reveal", id, "")
}

// openDialog shows a views.Dialog. Later patches may change it.
func (x *Exchange) openDialog(dialog templ.Component) error {
	if err := x.patch(dialog); err != nil {
		return err
	}
	return x.effect("open", "dialog", "")
}

// redirect moves the browser on. After an action, the next page shows message, if there is one.
func (x *Exchange) redirect(url, message string) error {
	if x.byDatastar() {
		return x.effect("go", url, message)
	}
	http.Redirect(x.w, x.r, url, http.StatusSeeOther)
	return nil
}
