// Package views draws the console's pages from typed data, with no I/O.
package views

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"mcpconsole/internal/auth"
)

// Page is what a handler shows inside the frame.
type Page struct {
	Title string
	Body  templ.Component
	// Live are the parts of Body that the stream keeps current. Each is one
	// element with an id, is always present, and holds nothing that a user types.
	Live []templ.Component
	// Rest slows the stream of a page that may change without pause.
	Rest time.Duration
}

// Frame is what surrounds every page of a signed-in user.
type Frame struct {
	User auth.User
	Path string
	// Counts are shown beside the sidebar's items, by their paths.
	Counts map[string]int
}

// Tone is the role of a colour.
type Tone string

// The tones.
const (
	OK      Tone = "ok"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
	Info    Tone = "info"
	Neutral Tone = "neutral"
)

func (t Tone) icon() string {
	return map[Tone]string{OK: "circle-check", Warn: "triangle-alert", Bad: "circle-alert", Info: "info", Neutral: "info"}[t]
}

// URL adds names and values to a path as its query, less those that are empty.
func URL(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// ID makes a steady element id from any name.
func ID(kind, name string) string {
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", kind, hash[:6])
}

// withQuery sets one parameter of a URL that the console made.
func withQuery(address, name, value string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	query.Set(name, value)
	return path + "?" + query.Encode()
}
