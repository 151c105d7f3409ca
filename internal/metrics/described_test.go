package metrics

import (
	"regexp"
	"strings"
	"testing"
)

// These are the rules of `promtool check metrics` that the library's own output breaks.
func TestEachFamilyHasHelpAndATypeThatFitsItsName(t *testing.T) {
	var text strings.Builder
	if err := NewCalls([]string{"ok"}).Write(&text, State{Servers: []Server{{Name: "wiki", State: "connected"}}}); err != nil {
		t.Fatal(err)
	}
	families := regexp.MustCompile(`(?m)^# HELP (\S+) ?(.*)\n# TYPE \S+ (\S+)$`).FindAllStringSubmatch(text.String(), -1)
	if len(families) <= len(help) || len(families) != strings.Count(text.String(), "# TYPE ") {
		t.Fatalf("%d families are described in:\n%s", len(families), &text)
	}
	for _, found := range families {
		family, sentence, kind := found[1], found[2], found[3]
		if sentence == "" {
			t.Errorf("%s has no help text", family)
		}
		if strings.HasSuffix(family, "_total") != (kind == "counter") || strings.HasSuffix(family, "_count") && kind != "untyped" {
			t.Errorf("%s is a %s", family, kind)
		}
	}
}
