package handlers

import (
	"cmp"
	"net/http"
	"reflect"
	"time"

	"github.com/a-h/templ"

	"mcpconsole/internal/fault"
	"mcpconsole/views"
)

const (
	// recheck is how soon a quiet stream notices what sends no notice, such as the end of its sign-in.
	recheck = 3 * time.Second
	// keepAliveEvery shows a proxy that a quiet stream lives.
	keepAliveEvery = 20 * time.Second
	// rest lets a burst of changes share one patch.
	rest = 20 * time.Millisecond
)

// A watch subscribes to changes, as notify.Signal.Watch does.
type watch = func() (changed <-chan struct{}, stop func())

// show answers with the page that load returns or, to Datastar, with its
// stream, which loads it again whenever the gateway changes or a watch fires.
func (h *Handlers) show(x *Exchange, load func() (views.Page, error), watches ...watch) error {
	if x.byDatastar() {
		return h.stream(x, load, watches)
	}
	page, err := load()
	if err != nil {
		return err
	}
	return x.render(http.StatusOK, views.Layout(h.frame(x), page, true))
}

func (h *Handlers) frame(x *Exchange) views.Frame {
	return views.Frame{User: x.user, Path: x.r.URL.Path, Counts: map[string]int{views.ApprovalsPath: len(h.Gateway.Approvals(x.user))}}
}

func (h *Handlers) stream(x *Exchange, load func() (views.Page, error), watches []watch) error {
	ticker := time.NewTicker(recheck)
	defer ticker.Stop()
	wakes := []reflect.SelectCase{receive(x.ctx.Done()), receive(ticker.C)}
	for _, watch := range append(watches, h.Gateway.Watch) {
		changed, stop := watch()
		defer stop()
		wakes = append(wakes, receive(changed))
	}
	sent, token, alive := map[int]string{}, h.Cookie.Token(x.r), time.Now()
	for x.ctx.Err() == nil {
		page, err := h.reload(x, token, load)
		if fault.Is(err, fault.Unauthorized) || fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
			return x.effect("reload", "", "") // the page that comes instead says why
		} else if err != nil {
			return err // the page says why its stream ended, and opens another
		}
		if err := x.patchChanged(sent, append([]templ.Component{views.Navigation(h.frame(x))}, page.Live...)); err != nil {
			return err
		}
		if time.Since(alive) > keepAliveEvery {
			alive = time.Now()
			x.keepAlive()
		}
		time.Sleep(cmp.Or(page.Rest, rest))
		reflect.Select(wakes)
	}
	return nil
}

// reload loads a page again, provided that its user is still who they were.
func (h *Handlers) reload(x *Exchange, token string, load func() (views.Page, error)) (views.Page, error) {
	user, err := h.Auth.FromBrowser(x.ctx, token)
	if err != nil {
		return views.Page{}, err
	}
	if user.Role != x.user.Role {
		return views.Page{}, fault.New(fault.Forbidden, "Your role has changed.")
	}
	return load()
}

// patchChanged sends the parts that differ from what was last sent.
func (x *Exchange) patchChanged(sent map[int]string, parts []templ.Component) error {
	for i, part := range parts {
		html, err := x.html(part)
		if err == nil && html != sent[i] {
			sent[i], err = html, x.send(html)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func receive(channel any) reflect.SelectCase {
	return reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(channel)}
}
