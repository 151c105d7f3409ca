package skill

import (
	"strings"
	"testing"
)

func TestLimitsOfAHeader(t *testing.T) {
	name, description := strings.Repeat("n", 57), strings.Repeat("d", 4096)
	for more, mark := range map[string]string{"": "", "x": "…"} {
		s, err := Parse([]byte("---\nname: "+name+more+"\ndescription: "+description+more+"\n---\nbody"), "folder")
		if err != nil || s.Name != name || s.Description != description+mark {
			t.Errorf("the name has %d bytes and the description %d: %v", len(s.Name), len(s.Description), err)
		}
	}
}
