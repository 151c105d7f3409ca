package views

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// The two logs.
const (
	ActivityPath = "/activity"
	EventsPath   = ActivityPath + "/admin"
)

// Window is the stretch of time that the Activity page shows, in equal steps.
type Window struct {
	Since time.Time
	Step  time.Duration
	Steps int
}

var rangeOptions = []Option{{"1h", "Last hour"}, {"", "Last 24 hours"}, {"7d", "Last 7 days"}, {"all", "All that is kept"}}

// WindowOf reads a URL's range. Its last step is the one under way, and its first covers the range's start.
func WindowOf(name string, keptDays int, now time.Time) Window {
	w, unit := Window{Step: time.Hour, Steps: 24}, time.Hour
	switch name {
	case "1h":
		w, unit = Window{Step: time.Minute, Steps: 60}, time.Minute
	case "7d":
		w = Window{Step: 3 * time.Hour, Steps: 56}
	case "all":
		hours := min(keptDays, 36500) * 24
		w.Steps = min(hours, 60)
		w.Step = time.Duration((hours+w.Steps-1)/w.Steps) * time.Hour
	}
	w.Steps++
	w.Since = now.Truncate(unit).Add(unit - time.Duration(w.Steps)*w.Step)
	return w
}

// Activity is what the page of calls shows.
type Activity struct {
	Query    url.Values
	Window   Window
	Admin    bool
	KeptDays int
	Sessions []gateway.SessionInfo
	// Buckets are those of every server, so that the filter can offer them all.
	Buckets []gateway.CallBucket
	// Calls has one more than a page, if there are older ones.
	Calls []gateway.Call
}

// changed is a log's URL with some of its query replaced, at its first page unless that says otherwise.
func changed(path string, query url.Values, pairs ...string) string {
	values := map[string]string{}
	for _, name := range []string{"q", "range", "server", "session", "outcome", "actor"} {
		values[name] = query.Get(name)
	}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	var all []string
	for name, value := range values {
		all = append(all, name, value)
	}
	return URL(path, all...)
}

// filterOptions offers all, the given choices, and the current one even if it is not among them.
func filterOptions(all, current string, options ...Option) []Option {
	if options = append([]Option{{"", all}}, options...); !slices.ContainsFunc(options, func(o Option) bool { return o.Value == current }) {
		options = append(options, Option{current, current})
	}
	return options
}

func (a Activity) serverOptions() []Option {
	var options []Option
	for _, b := range a.Buckets {
		if b.Server != "" {
			options = append(options, Option{b.Server, b.Server})
		}
	}
	return filterOptions("All servers", a.Query.Get("server"), slices.Compact(options)...)
}

func (a Activity) sessionOptions() []Option {
	var options []Option
	for _, s := range a.Sessions {
		if a.Admin {
			s.Name += " (" + s.Owner + ")"
		}
		options = append(options, Option{s.ID, s.Name})
	}
	return filterOptions("All sessions", a.Query.Get("session"), options...)
}

// canExplain reports whether the call was refused a tool that its session's Explain tab can speak of.
func (a Activity) canExplain(call gateway.Call) bool {
	return call.Outcome == gateway.OutcomeDenied && call.Method == wire.CallTool &&
		slices.ContainsFunc(a.Sessions, func(s gateway.SessionInfo) bool { return s.ID == call.SessionID })
}

var outcomeLooks = map[gateway.Outcome]stateLook{
	gateway.OutcomeOK: {OK, "OK"}, gateway.OutcomeErrored: {Bad, "Error"}, gateway.OutcomeFailed: {Bad, "No answer"},
	gateway.OutcomeDenied: {Warn, "Denied"}, gateway.OutcomeCancelled: {Neutral, "Cancelled"},
}

var outcomeOptions = []Option{{"", "All outcomes"}, {"ok", "OK"}, {"error", "Error"}, {"failed", "No answer"}, {"denied", "Denied"}, {"cancelled", "Cancelled"}}

// trend is one server's calls, step by step.
type trend struct {
	steps []gateway.CallBucket
	total gateway.CallBucket
}

// trends returns the servers that the filter leaves, busiest first.
func (a Activity) trends() (trends []trend) {
	for _, b := range a.Buckets {
		if only := a.Query.Get("server"); b.Server == "" || b.Step >= a.Window.Steps || only != "" && !strings.EqualFold(only, b.Server) {
			continue
		}
		if len(trends) == 0 || trends[len(trends)-1].total.Server != b.Server {
			trends = append(trends, trend{make([]gateway.CallBucket, a.Window.Steps), gateway.CallBucket{Server: b.Server}})
		}
		t := &trends[len(trends)-1]
		t.steps[b.Step] = b
		t.total.Calls, t.total.Errors = t.total.Calls+b.Calls, t.total.Errors+b.Errors
		t.total.Answered, t.total.DurationUs = t.total.Answered+b.Answered, t.total.DurationUs+b.DurationUs
	}
	slices.SortStableFunc(trends, func(a, b trend) int { return cmp.Compare(b.total.Calls, a.total.Calls) })
	return trends
}

// measure is one of the things that a chart can show.
type measure struct {
	label string
	tone  Tone
	of    func(gateway.CallBucket) int64
	text  func(int64) string
}

func microseconds(us int64) string { return duration(time.Duration(us) * time.Microsecond) }

var measures = []measure{
	{"Calls", Info, func(b gateway.CallBucket) int64 { return int64(b.Calls) }, humanize.Comma},
	{"Errors", Bad, func(b gateway.CallBucket) int64 { return int64(b.Errors) }, humanize.Comma},
	{"Mean latency", Neutral, func(b gateway.CallBucket) int64 { return b.DurationUs / int64(max(1, b.Answered)) }, func(us int64) string {
		if us == 0 {
			return "–"
		}
		return microseconds(us)
	}},
}

const chartHeight = 32

func (m measure) peak(t trend) (peak int64) {
	for _, b := range t.steps {
		peak = max(peak, m.of(b))
	}
	return peak
}

// bars draws one bar a step, four units apart. Anything above zero can be seen.
func (m measure) bars(t trend) string {
	var path strings.Builder
	peak := m.peak(t)
	for i, b := range t.steps {
		if value := m.of(b); value > 0 {
			fmt.Fprintf(&path, "M%d %dh3v-%dh-3z", 4*i, chartHeight, max(2, chartHeight*value/peak))
		}
	}
	return path.String()
}

func (w Window) stepName() string {
	switch w.Step {
	case time.Minute:
		return "a minute"
	case time.Hour:
		return "an hour"
	}
	return strconv.Itoa(int(w.Step.Hours())) + " hours"
}
