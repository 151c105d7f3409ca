package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func drawScraps(t *rapid.T) string {
	scraps := []string{"key", "Name", "--token", "a.b", "é", " ", "\n", "\r\n", "\t", "//", ",", ":", ": ", "=", `"`, "'", `\`, `"--key"`, `"v"`, `"-k=`}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(scraps), 20, 200).Draw(t, "scraps"), "")
}

func TestAssignmentsAreThoseOfTheirPattern(t *testing.T) {
	pattern := regexp.MustCompile(`([\w.-]+)(=|["']?: *| +)(["']?)`)
	rapid.Check(t, func(t *rapid.T) {
		text := drawScraps(t)
		var want []assignment
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			want = append(want, assignment{span{m[0], m[1]}, text[m[2]:m[3]], text[m[4]:m[5]], text[m[6]:m[7]]})
		}
		if got := slices.Collect(assignments(text)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNoLoosePatternCrossesStatements(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawScraps(t)
		for _, pattern := range []*regexp.Regexp{looseString, looseLine, looseOption} {
			var got []string
			for s := range statements(text) {
				if mayQuoteAValue(text[s.start:s.end]) {
					got = append(got, pattern.FindAllString(text[s.start:s.end], -1)...)
				}
			}
			if want := pattern.FindAllString(text, -1); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
