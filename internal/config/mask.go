package config

import (
	"strings"

	"mcpconsole/internal/fault"
)

// Mask stands for a secret wherever one would be shown.
const Mask = "••••••••"

// holdsMask also catches a mask that was partly deleted in a form.
func holdsMask(value string) bool { return strings.Contains(value, Mask[:len(Mask)/2]) }

func toMask(string) string { return Mask }

func (s slot) masked() string { return replaceSpans(s.value, s.literalSecrets(), toMask) }

// Masked returns a copy of e that is safe to show.
func (e Entry) Masked() Entry {
	e = e.Clone()
	for _, s := range e.slots() {
		s.set(s.masked())
	}
	return e
}

// Unmasked undoes previous.Masked in an edited copy: a value that still reads
// as it was shown gets its source back. Any other value with the mask is refused.
func (e Entry) Unmasked(previous Entry) (Entry, error) {
	type shown struct{ field, name, text string }
	identify := func(s slot, text string) shown {
		if text != Mask { // a bare mask is told from others only by the flag before it
			s.name = ""
		}
		return shown{s.field, s.name, text}
	}
	sources, masked := map[shown][]string{}, new(previous.Masked()).slots()
	for i, s := range previous.slots() {
		id := identify(masked[i], masked[i].value)
		sources[id] = append(sources[id], s.value)
	}
	e = e.Clone()
	slots, remaining := e.slots(), map[shown]int{}
	for _, s := range slots {
		remaining[identify(s, s.value)]++
	}
	for _, s := range slots {
		if !holdsMask(s.value) {
			continue
		}
		// Arguments that look alike are matched in order, so all must still be there.
		id := identify(s, s.value)
		if len(sources[id]) != remaining[id] {
			return Entry{}, fault.Field(s.field, "%s was changed but still holds the mask; enter the whole value again", s.field)
		}
		s.set(sources[id][0])
		sources[id], remaining[id] = sources[id][1:], remaining[id]-1
	}
	return e, nil
}

// Target returns the command line or the URL, masked for display.
func (e *Entry) Target() string {
	shown := Entry{Command: e.Command, Args: e.Args, URL: e.URL}.Masked()
	if shown.Command == "" {
		return shown.URL
	}
	return JoinCommand(append([]string{shown.Command}, shown.Args...))
}
