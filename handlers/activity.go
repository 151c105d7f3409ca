package handlers

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// showLog is show for a page that may change with every call. However slow its
// queries, it spends most of its time at rest.
func (h *Handlers) showLog(x *Exchange, load func() (views.Page, error)) error {
	return h.show(x, func() (views.Page, error) {
		began := time.Now()
		page, err := load()
		page.Rest = max(300*time.Millisecond, 9*time.Since(began))
		return page, err
	}, h.Gateway.WatchActivity)
}

// CallList draws the call log with its charts.
func (h *Handlers) CallList(x *Exchange) error {
	return h.showLog(x, func() (views.Page, error) {
		a := views.Activity{Query: x.r.URL.Query(), Admin: x.user.IsAdmin(), KeptDays: h.Gateway.Limits().CallLogDays, Sessions: h.Gateway.Sessions(x.user)}
		a.Query.Del("datastar")
		a.Window = views.WindowOf(x.query("range"), a.KeptDays, time.Now())
		filter, err := api.CallFilter(a.Query)
		if err != nil {
			return views.Page{}, err
		}
		filter.Search, filter.Since, filter.Limit = x.query("q"), a.Window.Since, views.PageSize+1
		everyServer := filter
		everyServer.Server = ""
		a.Buckets, err = h.Gateway.CallBuckets(x.ctx, x.user, everyServer, a.Window.Step)
		// The sums tell at once what a search of the whole log would not find.
		if slices.ContainsFunc(a.Buckets, func(b gateway.CallBucket) bool {
			return filter.Server == "" || strings.EqualFold(b.Server, filter.Server)
		}) {
			a.Calls, err = h.Gateway.Calls(x.ctx, x.user, filter)
		}
		return views.CallsPage(a), err
	})
}

// CallPayload shows what was kept of one call.
func (h *Handlers) CallPayload(x *Exchange) error {
	id, _ := strconv.ParseInt(x.query("id"), 10, 64)
	calls, err := h.Gateway.Calls(x.ctx, x.user, gateway.CallFilter{Since: time.UnixMicro(id), Before: id + 1})
	if err != nil {
		return err
	} else if len(calls) != 1 {
		return fault.New(fault.NotFound, "That call is not in the log any more.")
	}
	call := calls[0]
	call.Arguments, call.Result = indent(wire.Raw(call.Arguments)), indent(wire.Raw(call.Result))
	return x.openDialog(views.PayloadDialog(call))
}

// EventList draws the admin log.
func (h *Handlers) EventList(x *Exchange) error {
	return h.showLog(x, func() (views.Page, error) {
		query := x.r.URL.Query()
		query.Del("datastar")
		filter, err := api.EventFilter(query)
		if err != nil {
			return views.Page{}, err
		}
		filter.Search, filter.Limit = x.query("q"), views.PageSize+1
		events, err := h.Gateway.Events(x.ctx, x.user, filter)
		return views.EventsPage(query, events), err
	})
}

// RetentionEdit opens the form that says how long calls are kept.
func (h *Handlers) RetentionEdit(x *Exchange) error {
	return x.openDialog(views.RetentionDialog(h.Gateway.Limits().CallLogDays))
}

// RetentionSave saves that form.
func (h *Handlers) RetentionSave(x *Exchange) error {
	days, _ := strconv.Atoi(strings.TrimSpace(x.field("days"))) // the gateway refuses zero, and says what it takes
	if err := h.Gateway.SetRetention(x.ctx, x.user, days); err != nil {
		return err
	}
	return x.closeDialog("Calls are kept for " + plain.Count(days, "day") + ".")
}
