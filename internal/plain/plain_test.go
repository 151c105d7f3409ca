package plain

import "testing"

func TestNothingSteersATerminal(t *testing.T) {
	if got := Text("\x1b[31ma\x1b]0;title\x07\rb\u202e\u009bc\td\n"); got != "a]0;titlebc\td\n" {
		t.Errorf("got %q", got)
	}
	if got := Line(" one\n\ttwö three", 7); got != "one tw…" {
		t.Errorf("got %q", got)
	}
}
