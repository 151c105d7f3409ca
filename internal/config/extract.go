package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ExtractSecrets returns a copy of e that holds ${secret:…} references in place
// of its secrets, and the values to store under those names. Plain lists the
// fields, such as "env.REGION", that the user wants left in the document.
// No secret gets one of the reserved names.
func (e Entry) ExtractSecrets(server string, plain []string, reserved ...string) (Entry, map[string]string) {
	e = e.Clone()
	secrets, taken := map[string]string{}, map[string]bool{}
	for _, name := range reserved {
		taken[name] = true
	}
	for _, ref := range e.References() {
		taken[ref.Name] = true
	}
	for _, s := range e.slots() {
		if slices.Contains(plain, s.field) {
			continue
		}
		spans, label := s.literalSecrets(), s.field
		if s.role == roleValue {
			if hasReference(s.value) || trivial.MatchString(s.value) {
				continue
			}
			spans, label = []span{{0, len(s.value)}}, s.name
		}
		spans = slices.DeleteFunc(spans, func(at span) bool { return !standsAlone(s.value, at) })
		s.set(replaceSpans(s.value, spans, func(literal string) string {
			stem := secretName(server, label)
			name := stem
			for n := 2; taken[name]; n++ {
				name = fmt.Sprintf("%s.%d", stem, n)
			}
			secrets[name], taken[name] = unescape(literal), true
			return "${secret:" + name + "}"
		}))
	}
	return e, secrets
}

// standsAlone reports whether a reference can replace the span without
// changing how the text around it is read.
func standsAlone(value string, at span) bool {
	before, after := value[:at.start], value[at.end:]
	splitsEscape := strings.HasSuffix(value[:at.end], "$") && strings.HasPrefix(strings.TrimLeft(after, "$"), "{")
	return !splitsEscape && slices.ContainsFunc(splitReferences(before+"${secret:any}"+after), func(p part) bool {
		return p.isReference && p.start == at.start
	})
}

// secretName escapes the server's dots, so the first dot always ends its name.
func secretName(server, label string) string {
	server = strings.ReplaceAll(url.QueryEscape(strings.ToLower(server)), ".", "%2E")
	if rest, ok := strings.CutPrefix(server, "-"); ok { // "secret:-" would start a default
		server = "%2D" + rest
	}
	return server + "." + url.QueryEscape(label)
}
