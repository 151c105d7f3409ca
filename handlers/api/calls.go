package api

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

// Calls is a page of the call log. Total counts every page.
type Calls struct {
	Total int            `json:"total"`
	Calls []gateway.Call `json:"calls"`
}

// EventFilter reads the query that picks admin events, in the API and in the browser.
func EventFilter(query url.Values) (gateway.EventFilter, error) {
	before, beforeErr := number("before", query.Get("before"))
	limit, limitErr := number("limit", query.Get("limit"))
	since, sinceErr := instant(query.Get("since"))
	return gateway.EventFilter{Actor: query.Get("actor"), Search: query.Get("search"), Since: since, Before: before, Limit: int(limit)},
		cmp.Or(beforeErr, limitErr, sinceErr)
}

// CallFilter reads the query that picks calls.
func CallFilter(query url.Values) (gateway.CallFilter, error) {
	common, err := EventFilter(query)
	return gateway.CallFilter{
		SessionID: query.Get("session"), Server: query.Get("server"), Outcome: gateway.Outcome(query.Get("outcome")),
		Search: query.Get("tool"), Since: common.Since, Before: common.Before, Limit: common.Limit,
	}, err
}

// instant reads an RFC 3339 time, or an age such as 90m or 7d.
func instant(text string) (time.Time, error) {
	count, inDays := strings.CutSuffix(text, "d")
	if at, err := time.Parse(time.RFC3339, text); err == nil || text == "" {
		return at, nil
	} else if days, err := strconv.ParseUint(count, 10, 16); err == nil && inDays {
		return time.Now().AddDate(0, 0, -int(days)), nil
	} else if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return time.Now().Add(-age), nil
	}
	return time.Time{}, fault.Field("since", "since is an age such as 90m, 24h or 7d, or a time such as 2027-01-31T09:00:00Z.")
}

// CallList returns the calls that the user may see, newest first.
func (a *API) CallList(r *Request) (Calls, error) {
	filter, err := CallFilter(r.URL.Query())
	if err != nil {
		return Calls{}, err
	}
	calls, err := a.Gateway.Calls(r.Context(), r.User, filter)
	if err != nil {
		return Calls{}, err
	}
	total, err := a.Gateway.CountCalls(r.Context(), r.User, filter)
	return Calls{total, calls}, err
}

// Events is a page of the admin log.
type Events struct {
	Events []gateway.Event `json:"events"`
}

// EventList returns who changed what, newest first.
func (a *API) EventList(r *Request) (Events, error) {
	filter, err := EventFilter(r.URL.Query())
	if err != nil {
		return Events{}, err
	}
	events, err := a.Gateway.Events(r.Context(), r.User, filter)
	return Events{events}, err
}

// Retention is the body that says how long calls are kept.
type Retention struct {
	Days int `json:"days"`
}

// RetentionSet changes how long calls are kept.
func (a *API) RetentionSet(r *Request) (Done, error) {
	body, err := decode[Retention](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.SetRetention(r.Context(), r.User, body.Days)
}

// CSVType is the media type of an export.
const CSVType = "text/csv; charset=utf-8"

// CallExport streams the matching calls as CSV.
func (a *API) CallExport(w http.ResponseWriter, r *http.Request) {
	filter, err := CallFilter(r.URL.Query())
	a.download(w, r, "calls.csv", CSVType, err, func(out io.Writer) error {
		return a.Gateway.ExportCalls(r.Context(), auth.UserFrom(r.Context()), filter, out)
	})
}

// EventExport streams the matching admin events as CSV.
func (a *API) EventExport(w http.ResponseWriter, r *http.Request) {
	filter, err := EventFilter(r.URL.Query())
	a.download(w, r, "events.csv", CSVType, err, func(out io.Writer) error {
		return a.Gateway.ExportEvents(r.Context(), auth.UserFrom(r.Context()), filter, out)
	})
}
