package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLimitsOfYAML(t *testing.T) {
	keys := func(count int) (text string) {
		var lines strings.Builder
		for i := range count {
			fmt.Fprintf(&lines, "k%d: 1\n", i)
		}
		return lines.String()
	}
	for limit, sized := range map[string]func(over int) string{
		"100,000": func(over int) string { return "[" + strings.Repeat("1,", 100_000-1+over) + "]" },
		"1 MB":    func(over int) string { return "- " + strings.Repeat("x", 1<<20+over) },
		"of 1 MB": func(over int) string {
			return "- &a " + strings.Repeat("x", 1<<19) + "\n- *a\n- '" + strings.Repeat("x", over) + "'"
		},
		"256":              func(over int) string { return strings.Repeat("[", 256+over) + "1" + strings.Repeat("]", 256+over) },
		"the limit is 256": func(over int) string { return strings.Repeat("- ", 256+over) + "1" },
		"about 4,000":      func(over int) string { return keys(4000 + 100*over) },
	} {
		if _, err := ParseYAML([]byte(sized(0))); err != nil {
			t.Errorf("at the limit %s: %v", limit, err)
		}
		if _, err := ParseYAML([]byte(sized(1))); !strings.Contains(fmt.Sprint(err), limit) {
			t.Errorf("past the limit %s: %v", limit, err)
		}
	}
}

func TestLimitsOfAValue(t *testing.T) {
	for limit, sized := range map[string]func(over int) string{
		"limit of 16": func(over int) string {
			return strings.Repeat("${UNSET_HERE:-", 16+over) + "x" + strings.Repeat("}", 16+over)
		},
		"1048576": func(over int) string {
			return "${UNSET_HERE:-" + strings.Repeat("x", 1<<20) + "}" + strings.Repeat("x", over)
		},
	} {
		for over, want := range []string{"<nil>", limit} {
			if _, err := (&expander{}).expand(sized(over), 0); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
	for over, want := range []string{"<nil>", "limit of 1 MB"} {
		if _, err := ParseLine("echo " + strings.Repeat("x", 1<<20-len("echo ")+over)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a pasted line: got %.200v, want %s", err, want)
		}
	}
}

func TestLimitOfTheFile(t *testing.T) {
	file := File{Path: filepath.Join(t.TempDir(), "console.json")}
	for over, want := range []string{"<nil>", "limit of 128 MiB"} {
		if err := os.WriteFile(file.Path, nil, 0o600); err != nil {
			t.Fatal(err)
		} else if err := os.Truncate(file.Path, int64(128<<20+over)); err != nil {
			t.Fatal(err)
		}
		if _, err := file.Read(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
