package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = "---\nname: review\ndescription: Review a change\n---\nRead it.\n\n---\n\nThen say so.\n"

func TestParseReadsWhatPeopleWrite(t *testing.T) {
	want := Skill{Name: "review", Description: "Review a change", Body: "Read it.\n\n---\n\nThen say so."}
	for name, text := range map[string]string{
		"plain":        sample,
		"Windows":      "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"blank lines":  "\n\n" + strings.Replace(sample, "---\n", "--- \n", 2),
		"pasted":       strings.ReplaceAll(sample, ": ", ":\u00a0"),
		"no name":      strings.Replace(sample, "name: review\n", "", 1),
		"title case":   strings.Replace(sample, "name: review", `name: " Review!"`, 1),
		"folded":       strings.Replace(sample, "Review a change", ">-\n  Review a\n  change", 1),
		"run on":       strings.Replace(sample, "Review a change", "Review a\n  change", 1),
		"foreign keys": strings.Replace(sample, "name:", "metadata: {a: [1]}\nallowed-tools: Read, Bash(git:*)\nname:", 1),
	} {
		if got, err := Parse([]byte(text), "review"); err != nil || got != want {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	got, err := Parse([]byte("---\ndescription: Use when: it's room #12\nargument-hint: [issue] [priority]\n---\nx"), "fix")
	if err != nil || got.Description != "Use when: it's room #12" || got.Hint != "[issue] [priority]" {
		t.Errorf("unquoted prose: %+v, %v", got, err)
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"# Review\n":                                                     "between two lines of ---",
		"---\nname: a\n":                                                 "between two lines of ---",
		"---\nname: a\n---\nx":                                           "needs a description",
		"---\nname: a\ndescription: d\n---\n":                            "no instructions",
		"---\ndescription: caf\xe9\n---\nx":                              "not UTF-8",
		"---\ndescription: d\nname: [a\n---\nx":                          "line 3",
		"---\nname: 审查\ndescription: d\n---\nx":                          "needs a name",
		"---\ndescription: d\ndisable-model-invocation: perhaps\n---\nx": "true or false",
	} {
		if _, err := Parse([]byte(text), "审查"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, which should have %q", text, err, want)
		}
	}
}

func TestParseRefusesAHeaderThatWouldCostTooMuch(t *testing.T) {
	aliases, keys := "a0: &a0 [x]\n", ""
	for i := range 30 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for i := range 6000 {
		keys += fmt.Sprintf("k%d: v\n", i)
	}
	for header, want := range map[string]string{
		aliases + "name: *a30": "all that aliases repeat",
		keys:                   "too many values",
		"x: " + strings.Repeat("[", 30_000) + strings.Repeat("]", 30_000):        "nest too deeply",
		strings.Repeat("k", 30_000) + ": [" + strings.Repeat("a,", 15_000) + "]": "under long keys",
	} {
		if _, err := Parse([]byte("---\ndescription: d\n"+header+"\n---\nx"), "a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, which should have %q", header, err, want)
		}
	}
}

func TestReadFollowsTheFolders(t *testing.T) {
	root := t.TempDir()
	own := filepath.Join(root, "review")
	write := func(text string) {
		if err := os.MkdirAll(own, 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(filepath.Join(own, "SKILL.md"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(sample)
	folders := []string{root, own, filepath.Join(root, "absent")}
	first := Read(folders, nil)
	if len(first.Skills) != 1 || len(first.Problems) != 1 || first.Problems[0].Path != folders[2] {
		t.Fatalf("one skill reached twice, and a missing folder, give %+v", first)
	}
	if Read(folders, first) != first {
		t.Error("unchanged files were read again")
	}
	write(sample + strings.Repeat("x", maxBytes))
	if next := Read(folders[:1], first); len(next.Skills) != 0 || !strings.Contains(next.Problems[0].Message, "larger than") {
		t.Errorf("a file over the limit gives %+v", next.Problems)
	}
}
