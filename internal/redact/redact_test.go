package redact

import "testing"

func TestText(t *testing.T) {
	var set Set
	set.Add("short", "secret", "secret-and-more", "moreover", `p@ss "w/rd"`, "first line\nsecond line")
	for text, want := range map[string]string{
		"a short note":                       "a short note",
		"x secret-and-more y secret":         "x [redacted] y [redacted]",
		"?key=p%40ss+%22w%2Frd%22&a":         "?key=[redacted]&a",
		`{"key":"p@ss \"w/rd\""}`:            `{"key":"[redacted]"}`,
		"only the second line is logged":     "only the [redacted] is logged",
		"<p>p@ss &#34;w/rd&#34;":             "<p>[redacted]",
		`"p@ss \"w\/rd\""`:                   `"[redacted]"`,
		"Basic YWRhOnNlY3JldC1hbmQtbW9yZQ==": "Basic YWRhOn[redacted]Q==",
		"secret-and-moreover secretsecret":   "[redacted] [redacted][redacted]",
	} {
		if got := set.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}
