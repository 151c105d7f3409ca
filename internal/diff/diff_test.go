package diff

import (
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"b":1,"a":2}`, `{"a":2, "b":1}`, ` {|   "a": 2,|   "b": 1| }|`},
		{`{"a":"x","b":1}`, `{"b":1,"a":"x` + "\u200b\U000E0041" + `"}`, ` {|-  "a": "x",|+  "a": "x\u200b\udb40\udc41",|   "b": 1| }|`},
		{``, `{}`, `+{}|`},
		{`{}`, ``, `-{}|`},
	} {
		var got strings.Builder
		for _, line := range JSON([]byte(c.before), []byte(c.after)) {
			got.WriteString(line.Mark + line.Text + "|")
		}
		if got.String() != c.want {
			t.Errorf("%s to %s: got %s", c.before, c.after, got.String())
		}
	}
}
