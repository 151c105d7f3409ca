// Package diff compares two texts or JSON values line by line, for a person who must judge the change.
package diff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/plain"
)

// Line is one line of a comparison. Mark is "-", "+" or " ".
type Line struct{ Mark, Text string }

// JSON returns every line of both values, with members in a fixed order. Either may be empty.
func JSON(before, after []byte) (lines []Line) {
	was, now := spell(before), spell(after)
	if was == now {
		for text := range strings.Lines(now) {
			lines = append(lines, Line{" ", strings.TrimSuffix(text, "\n")})
		}
		return lines
	}
	return Text(was, now, len(was)+len(now))
}

// Text returns the lines that differ, with some around them. A line marked "⋯" stands for those left out.
func Text(was, now string, around int) (lines []Line) {
	// The only error is for edits that do not fit the text, and these were made from it.
	unified, _ := udiff.ToUnifiedDiff("", "", was, udiff.Lines(was, now), around)
	marks := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	for _, hunk := range unified.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, Line{Mark: "⋯"})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, Line{marks[line.Kind], strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines
}

// spell indents a value, and writes out the characters that a reader would not
// see but a model would.
func spell(raw []byte) string {
	if len(raw) == 0 {
		return ""
	}
	value := jsontext.Value(raw).Clone()
	// A value that cannot be formatted is compared as it came.
	_ = value.Format(jsontext.WithIndent("  "), jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return plain.Revealed(string(value)) + "\n"
}
