package schema

import (
	"strings"
	"testing"
)

func TestLimitOfValues(t *testing.T) {
	for values, checked := range map[int]bool{20_000: true, 20_001: false} {
		// The schema and its list are two of them.
		if got := Compile([]byte(`{"examples":[1`+strings.Repeat(",1", values-3)+`]}`)) != nil; got != checked {
			t.Errorf("that %d values are checked is %t", values, got)
		}
	}
}
