package config

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryCredentialHoldsOneOfItsClues(t *testing.T) {
	for _, credential := range credentials {
		rapid.Check(t, func(t *rapid.T) {
			text := rapid.StringMatching(credential.pattern.String()).Draw(t, "text")
			if !slices.ContainsFunc(credential.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
				t.Fatalf("%q has none of %q", text, credential.clues)
			}
		})
	}
}
