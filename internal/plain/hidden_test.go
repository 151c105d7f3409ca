package plain

import "testing"

func TestRevealedShowsWhatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		"two\nplain lines, é 日本 🙂": "two\nplain lines, é 日本 🙂",
		"a\u202eb\u2066\u200bc":    `a\u202eb\u2066\u200bc`,
		"\u00a0\u3164\u2800\u2028": `\u00a0\u3164\u2800\u2028`,
		"\x1b[2J\u009b\r\x7f":      `\u001b[2J\u009b\u000d\u007f`,
		"tag\U000e0041\ufe0f":      `tag\udb40\udc41\ufe0f`,
	} {
		if got := Revealed(text); got != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
	}
}
