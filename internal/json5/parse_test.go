package json5

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var valid = map[string]string{
	`{b: 1, 'a': "x", "c": [true, null,],}`:        `{"b":1,"a":"x","c":[true,null]}`,
	"\uFEFF// one\r\n{/* two */a\u00A0:\v1}// end": `{"a":1}`,
	`[+1, -.5, 5., 1.e3, 0xFF, -0x10, 1E-2]`:       `[1,-0.5,5,1e3,255,-16,1E-2]`,
	`[9007199254740993, 0x10000000000000001]`:      `[9007199254740993,18446744073709551617]`,
	`[Infinity, -Infinity, +NaN, "NaN"]`:           `[null,null,null,"NaN"]`,
	`'\x41\u00e9\uD83D\uDE00\0\v\q\'"'`:            `"Aé😀\u0000\u000bq'\""`,
	"'a\\\r\nb\\\nc\\\u2028d'":                     `"abcd"`,
	`{$é_1: 0, \u0061b: 1, null: 2}`:               `{"$é_1":0,"ab":1,"null":2}`,
}

func TestParseConvertsToJSON(t *testing.T) {
	for text, want := range valid {
		if n, err := Parse([]byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := string(n.JSON()); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestErrorsGiveThePlaceAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"{a: hunter2}":                  "line 1, column 5: expected a value (text needs quotes)",
		"{\r\n é: 'hunter2' b: 1}":      `line 2, column 15: expected "," or "}"`,
		"{a: 'hunter2\n'}":              "line 1, column 5: this string is not closed",
		"{a: 1,\n 'a': 'hunter2'}":      `line 2, column 2: the key "a" is already used on line 1`,
		"\uFEFF{a: “hunter2”}":          "line 1, column 5: expected a value, but found a curly quote",
		"{a: 1":                         "the text ends here",
		"{} /* hunter2":                 "column 4: this comment is never closed",
		"{} {}":                         "column 4: expected the end",
		`{a: "C:\users"}`:               "column 8: this escape is not valid",
		"```json\n{}\n```":              "Markdown code fence",
		"[01]":                          "column 2: expected a value",
		"[,]":                           "column 2: expected a value",
		"\xff\xfe{\x00}\x00":            "UTF-16",
		"{a: 'caf\xe9'}":                "column 9: the text is not valid UTF-8",
		strings.Repeat("[", MaxDepth+1): "column 257: values are nested more than 256 deep",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
	if _, err := Parse([]byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))); err != nil {
		t.Errorf("at the depth limit: %v", err)
	}
}

// documents generates valid JSON5 with awkward layout.
var documents = rapid.Custom(func(t *rapid.T) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	gap := func() string {
		return pick("", "", " ", "\n  ", "\r\n\t", " // note\n", "/* a,\nb */", " /**/ ", "// x\u2028", "\n\n// own line\r")
	}
	var value func(depth int) string
	value = func(depth int) string {
		brackets := "{}"
		if depth > 0 {
			brackets = pick("", "", "{}", "[]")
		}
		if brackets == "" || depth > 3 {
			return pick("null", "true", "1", "-.5e1", "0x1f", `"a"`, `'//\''`, `"\u00e9\n"`, "'a\\\nb'")
		}
		var members []string
		for _, key := range []string{"a", `"b"`, "'c'"}[:rapid.IntRange(0, 3).Draw(t, "")] {
			if key += gap() + ":" + gap(); brackets == "[]" {
				key = ""
			}
			members = append(members, gap()+key+value(depth+1)+gap())
		}
		if len(members) > 0 && rapid.Bool().Draw(t, "") {
			members = append(members, "")
		}
		return brackets[:1] + strings.Join(members, ",") + gap() + brackets[1:]
	}
	return gap() + value(0) + gap()
})

const referenceScript = `
const JSON5 = require('../../e2e/node_modules/json5');
const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(JSON.stringify(texts.map(text => { try { return [JSON5.parse(text)] } catch { return [] } })));`

func TestAgreesWithTheReferenceParser(t *testing.T) {
	_, noNode := exec.LookPath("node")
	_, noPackage := os.Stat("../../e2e/node_modules/json5")
	if noNode != nil || noPackage != nil {
		const reason = "this comparison needs node, and json5 from `npm ci` in e2e"
		if os.Getenv("CI") == "true" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	var texts []string
	for text := range valid {
		texts = append(texts, text)
	}
	damage := []rune("{}[],:'\"\\/*\n.+-0x9eué\u2028\u0085")
	for seed := range 2000 {
		text := []rune(documents.Example(seed))
		texts = append(texts, string(text))
		text[seed*7919%len(text)] = damage[seed%len(damage)]
		texts = append(texts, string(text))
	}
	input, _ := json.Marshal(texts)
	node := exec.CommandContext(t.Context(), "node", "-e", referenceScript)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var want [][]any
	if err != nil || json.Unmarshal(output, &want) != nil || len(want) != len(texts) {
		t.Fatalf("node gave %d results: %v", len(want), err)
	}
	for i, text := range texts {
		got := []any{}
		n, err := Parse([]byte(text))
		if err == nil {
			got = append(got, decoded(t, n.JSON()))
		} else if strings.Contains(err.Error(), "already used") { // the reference lets the last one win
			continue
		}
		if !reflect.DeepEqual(got, want[i]) {
			t.Errorf("%q: got %v (%v), the reference %v", text, got, err, want[i])
		}
	}
}

func decoded(t rapid.TB, data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return value
}

func FuzzParseAndEdit(f *testing.F) {
	for text := range valid {
		f.Add([]byte(text), "a")
	}
	f.Add([]byte(documents.Example(3)), "b")
	f.Fuzz(func(t *testing.T, text []byte, key string) {
		root, err := Parse(text)
		if err != nil {
			return
		}
		if !json.Valid(root.JSON()) {
			t.Fatalf("not JSON: %s", root.JSON())
		}
		if root.Kind == Object {
			path := []string{strings.ToValidUTF8(key, "")}
			checkEdit(t, text, func(n *Node) error { return n.Put(path, map[string]any{"a": []int{1}}) })
			checkEdit(t, text, func(n *Node) error { n.Remove(path...); return nil })
		}
	})
}
