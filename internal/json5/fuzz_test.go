package json5

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// FuzzAgreesWithJSON checks plain JSON against encoding/json, and that comments mean nothing.
func FuzzAgreesWithJSON(f *testing.F) {
	for text := range valid {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"a":[1e3,-0.5,"\ud83d\ude00\/",null],"":{"//":"/*"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		numbers := func(data []byte) (value any) {
			in := json.NewDecoder(bytes.NewReader(data))
			in.UseNumber()
			if err := in.Decode(&value); err != nil {
				t.Fatalf("%q: %v", data, err)
			}
			return value
		}
		root, err := Parse(text)
		// IsValid also refuses repeated keys and broken Unicode, as Parse does.
		if jsontext.Value(text).IsValid() && len(text) < 512 && (err != nil || !reflect.DeepEqual(numbers(root.JSON()), numbers(text))) {
			t.Fatalf("%q is read as %v, %v", text, root, err)
		} else if err != nil {
			return
		}
		bare := bytes.Clone(text)
		for _, comment := range Comments(text) {
			copy(bare[comment[0]:comment[1]], bytes.Repeat([]byte(" "), comment[1]-comment[0]))
		}
		if again, err := Parse(bare); err != nil || !again.Equal(root) || len(Comments(bare)) > 0 {
			t.Fatalf("without its comments %q is %q (%v)", text, bare, err)
		}
	})
}
