package config

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCommandRoundTrip(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("C:\\'\" $a#\n|"))))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(word).Draw(t, "words")
		if got, err := SplitCommand(JoinCommand(words)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s gave %q (%v)", JoinCommand(words), got, err)
		}
	})
}
