package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A span is the byte range of a secret within a value.
type span struct{ start, end int }

var (
	secretWord = regexp.MustCompile(`token($|[^si])|secret|passw|passphrase|credential|(api|access|private)key|authorization|cookie|bearer|signature|` +
		`(^|[^a-z])(key|pat|pwd|pass|auth|sig|dsn|jwt)($|[^a-z])`)
	// aboutSecret matches names that point to a secret or describe one.
	aboutSecret = regexp.MustCompile(`^-*no[-_]|[-_.](file|path|dir|env|var|name|type|mode|method|url|endpoint)$`)

	trivial    = regexp.MustCompile(`(?i)^(true|false|-?\d{1,5}(\.\d{1,3})?)?$`)
	commonWord = regexp.MustCompile(`(?i)^(yes|no|on|off|none|auto|all|allow|ask|prompt|deny|oauth|trace|debug|info|warn|warning|error|production|development|test|stdio|https?|sse|json|utf-?8|localhost|127\.0\.0\.1|(application|text)/[a-z.+-]+)$`)
	pathForm   = regexp.MustCompile(`^((~|\.{0,2})/|~?\\|[A-Za-z]:[\\/])[\pL\d_ .@/\\:()-]*$|^[.~]$`)
	fileSuffix = regexp.MustCompile(`\.\w{2,4}$`)
	plainURL   = regexp.MustCompile(`^[a-z][a-z0-9+]*://[^\s?#@]*$`)
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) +`)
	urlForm    = regexp.MustCompile(`://[^\s"']+`)
	randomRun  = regexp.MustCompile(`[A-Za-z0-9]{16,}|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
)

// credentials each have the secret as their first group. Every match holds one
// of the clues, which are far cheaper to look for.
var credentials = []struct {
	pattern *regexp.Regexp
	clues   []string
}{
	{regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`), []string{"@"}},
	{regexp.MustCompile(`https?://([^/\s:@]{12,})@`), []string{"@"}},
	{regexp.MustCompile(`\bBearer +([^\s"']+)`), []string{"Bearer"}},
	{
		regexp.MustCompile(`\b((?:sk-|sk_live_|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{16,})`),
		[]string{"sk", "gh", "github_pat_", "glpat-", "xox", "AKIA", "AIza", "eyJ"},
	},
	{regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*)`), []string{"-----BEGIN"}},
}

func isSecretName(name string) bool {
	name = snakeCase(name)
	return secretWord.MatchString(name) && !aboutSecret.MatchString(name)
}

// isHarmless reports whether the value stored under name is evidently no secret.
func isHarmless(name, value string) bool {
	switch {
	case trivial.MatchString(value), commonWord.MatchString(value):
		return true
	case pathForm.MatchString(value): // base64 can start with a slash too
		return !isSecretName(name) || fileSuffix.MatchString(value)
	}
	return plainURL.MatchString(value) && !isSecretName(name) && len(findCredentials(value)) == 0
}

func looksRandom(word string) bool {
	run := randomRun.FindString(word)
	return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
}

// findCredentials finds secrets inside a URL, an argument or free text.
func findCredentials(text string) []span {
	if len(text) < len("key=x") {
		return nil
	}
	var found []span
	for _, credential := range credentials {
		if !slices.ContainsFunc(credential.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
			continue
		}
		for _, m := range credential.pattern.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{m[2], m[3]})
		}
	}
	if !strings.ContainsAny(text, "=: ") {
		return found // it has no URL and no assignment
	}
	for _, m := range urlForm.FindAllStringIndex(text, -1) {
		if host := strings.IndexAny(text[m[0]+3:m[1]], "/?"); host >= 0 {
			found = append(found, randomWords(text, m[0]+3+host, m[1])...)
		}
	}
	covered := 0
	for a := range assignments(text) {
		if a.start < covered {
			continue
		}
		if s, ok := a.secretIn(text); ok {
			found, covered = append(found, s), s.end
		}
	}
	return found
}

func randomWords(text string, start, end int) []span {
	var found []span
	const shortest = 20
	for word := range runs(text[start:end], isWordByte) {
		if word = (span{start + word.start, start + word.end}); word.end-word.start >= shortest && looksRandom(text[word.start:word.end]) {
			found = append(found, word)
		}
	}
	return found
}

// secretIn finds the value that follows, if the name is a secret's.
func (a assignment) secretIn(text string) (span, bool) {
	name, operator, quote := a.name, a.operator, a.quote
	isFlag := name[0] == '-'
	isHost := operator == ":" && (strings.HasSuffix(text[:a.start], "/") || strings.HasSuffix(text[:a.start], "@"))
	takesNoValue := operator[0] == ' ' && (!isFlag || strings.HasPrefix(text[a.end:], "--"))
	if takesNoValue || isHost || !isSecretName(name) {
		return span{}, false
	}
	start := a.end + len(authScheme.FindString(text[a.end:]))
	stops := cmp.Or(quote, " \t\r\n\"'")
	switch {
	case quote != "":
	case a.start == 0 && operator[0] != ' ' && (isFlag || operator != "="): // a whole argument
		stops = ""
	case a.start > 0 && strings.IndexByte("?&#;", text[a.start-1]) >= 0:
		stops += "&#;"
	}
	end := len(text)
	if size := strings.IndexAny(text[start:], stops); size >= 0 {
		end = start + size
	}
	value := text[start:end]
	return span{start, end}, !isHarmless(name, value) && value != "{" && value != "["
}

// secretSpans finds the secrets in text, which is the slot's value or stands for it.
func (s slot) secretSpans(text string) []span {
	afterFlag := s.role == roleArgument && strings.HasPrefix(s.name, "-") && !strings.ContainsAny(s.name, "= ")
	named := s.role == roleValue || s.role == roleText && isSecretName(s.name) ||
		afterFlag && isSecretName(s.name) && !strings.HasPrefix(text, "--")
	if s.role == roleSecret || named && !isHarmless(s.name, text) {
		return []span{{0, len(text)}}
	}
	return merged(findCredentials(text))
}

// merged sorts spans and joins those that touch.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out []span
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.start <= out[last].end {
			out[last].end = max(out[last].end, s.end)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// literalSecrets finds the secrets that a value in source form spells out
// around its references, or in their defaults.
func (s slot) literalSecrets() []span {
	if !strings.Contains(s.value, "${") && !strings.Contains(s.value, "\x00") {
		return s.secretSpans(s.value)
	}
	hidden := []byte(s.value) // with each reference's name blanked out
	for _, p := range splitReferences(s.value) {
		if p.isReference {
			clear(hidden[p.start:p.end])
			if !hasReference(p.fallback) {
				copy(hidden[p.end-1-len(p.fallback):], p.fallback)
			}
		}
	}
	var found []span
	for _, whole := range s.secretSpans(string(hidden)) {
		pieces, start := strings.Split(string(hidden[whole.start:whole.end]), "\x00"), whole.start
		for _, piece := range pieces {
			// What is left beside a reference is mostly glue, such as "Bearer ".
			if len(pieces) == 1 || len(strings.TrimSpace(piece)) >= 8 && !isHarmless("", piece) {
				found = append(found, span{start, start + len(piece)})
			}
			start += len(piece) + 1
		}
	}
	return found
}

// secretValues lists a resolved value's secrets in each form that a server might echo.
func (s slot) secretValues() []string {
	var values []string
	for _, whole := range s.secretSpans(s.value) {
		secret := s.value[whole.start:whole.end]
		values = append(values, secret, authScheme.ReplaceAllString(secret, ""))
		for _, inner := range findCredentials(secret) {
			values = append(values, secret[inner.start:inner.end])
		}
	}
	for _, value := range values {
		if decoded, err := url.PathUnescape(value); err == nil {
			values = append(values, decoded)
		}
	}
	return slices.DeleteFunc(values, trivial.MatchString)
}

// replaceSpans rewrites sorted, disjoint spans of text.
func replaceSpans(text string, spans []span, replace func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(replace(text[s.start:s.end]))
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}
