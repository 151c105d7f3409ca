package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func measureInterfaces(s *settings) error {
	return inTurn(
		func() error { return s.each("connect", measureBridge) },
		func() error { return s.each("chat", measureChat) },
		func() error { return s.each("interfaces", compareSetUps) })
}

// inTurn stops at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// targets go by the first word of what is timed.
var targets = map[string]time.Duration{"page": 20 * time.Millisecond, "API": 20 * time.Millisecond, "console": 50 * time.Millisecond, "live": 100 * time.Millisecond}

// compareSetUps times the pages, the API and the CLI on a small console and on a large one.
func compareSetUps(l *lab) error {
	var trials [2]*trial
	for i, size := range []setUp{smallSetUp, largeSetUp} {
		t, err := l.startTrial(size)
		if err == nil {
			err = inTurn(t.timePages, t.timeAPI, t.timeCommands, t.timeFanOut)
		}
		if l.close(); err != nil {
			return err
		}
		trials[i] = t
	}
	fmt.Printf("%-90s %8s %8s %8s\n", "milliseconds, and the console's CPU in the large set-up", "small", "large", "CPU")
	millis := func(values []time.Duration) string {
		if values == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f", float64(median(values))/1e6)
	}
	for _, name := range trials[1].names {
		small, large := cmp.Or(trials[0].figures[name], &figures{}), trials[1].figures[name]
		kind, _, _ := strings.Cut(name, " ")
		verdict := ""
		if median(large.took) > targets[kind] {
			verdict = "  over " + targets[kind].String()
		}
		fmt.Printf("%-90.90s %8s %8s %8s%s\n", name, millis(small.took), millis(large.took), millis(large.cpu), verdict)
	}
	if missed := trials[1].missed; missed != nil {
		fmt.Println("not measured:", strings.Join(missed, ", "))
	}
	return nil
}

// trial is a console whose interfaces are being timed.
type trial struct {
	*lab
	*console
	browser     *browser
	model, chat string
	held        int

	names   []string
	figures map[string]*figures
	// missed are the routes and commands that the console has and the benchmark does not know.
	missed []string
}

type figures struct{ took, cpu []time.Duration }

// once times an action one more time.
func (t *trial) once(name string, action func() error) error {
	before, beforeErr := cpuTime(t.pid)
	began := time.Now()
	err := action()
	took := time.Since(began)
	after, afterErr := cpuTime(t.pid)
	if err := errors.Join(err, beforeErr, afterErr); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if t.figures[name] == nil {
		t.figures[name], t.names = &figures{}, append(t.names, name)
	}
	f := t.figures[name]
	f.took, f.cpu = append(f.took, took), append(f.cpu, after-before)
	return nil
}

func (t *trial) often(name string, action func() error) (err error) {
	for i := 0; i < t.rounds && err == nil; i++ {
		err = t.once(name, action)
	}
	return err
}

// play runs a script once a round, timing each line. So a line may undo an earlier one.
func (t *trial) play(prefix, script string, run func(line string) error) error {
	for round := range t.rounds {
		for line := range strings.Lines(strings.TrimSpace(script)) {
			line = strings.TrimSpace(line)
			filled, err := t.fill(line, round)
			if err == nil {
				err = t.once(prefix+line, func() error { return run(filled) })
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

// fill replaces the placeholders of a line, first making what they stand for if need be.
func (t *trial) fill(line string, round int) (filled string, err error) {
	first := func(route, name string) func() (string, error) {
		return func() (string, error) { return t.field("GET "+route, name) }
	}
	fixed := func(value string) func() (string, error) { return func() (string, error) { return value, nil } }
	values := map[string]func() (string, error){
		"{n}": fixed(strconv.Itoa(round)), "{name}": fixed("up"), "{chat}": fixed(t.chat), "{model}": fixed(t.model),
		"{session}": first("/sessions/bench", "id"), "{id}": first("/revisions", "id"), "{grant}": first("/grants", "id"),
		"{version}": first("/document", "version"), "{document}": first("/document", "text"),
		"{earlier}": func() (string, error) {
			latest, err := t.field("GET /revisions", "id")
			id, _ := strconv.Atoi(latest)
			return strconv.Itoa(id - 1), err
		},
		"{spare}": func() (string, error) { return t.field("POST /chats", "id") },
		"{approval}": func() (string, error) {
			if err := t.hold(1); err != nil {
				return "", err
			}
			return t.field("GET /approvals", "id")
		},
	}
	return placeholder.ReplaceAllStringFunc(line, func(name string) string {
		if values[name] == nil {
			err = errors.Join(err, errUnknown)
			return name
		}
		value, valueErr := values[name]()
		err = errors.Join(err, valueErr)
		return value
	}), err
}

var errUnknown = errors.New("unknown placeholder")

// field returns the first member of that name in the answer to a request, as JSON without its quotes.
func (c *console) field(request, name string) (string, error) {
	answer, err := c.request(request)
	found := regexp.MustCompile(`"` + name + `":(?:"((?:[^"\\]|\\.)*)"|(\d+))`).FindSubmatch(answer)
	if err != nil || found == nil {
		return "", cmp.Or(err, fmt.Errorf("%s has no %s: %.300s", request, name, answer))
	}
	return string(found[1]) + string(found[2]), nil
}
