package upstream

import (
	"strings"
	"testing"
	"time"

	"mcpconsole/internal/wire"
)

func toolWith(members string) *Tool {
	return NewTool(wire.Open(wire.Raw(`{"name":"t",` + members + `}`)))
}

func TestFaultsAndWarnings(t *testing.T) {
	for members, want := range map[string]struct{ fault, warning string }{
		`"inputSchema":{"type":"object","properties":{"a":{"type":"array","items":{}},"b":{"type":["string","null"]}}}`:           {},
		`"inputSchema":{"type":"object","properties":{"a":{"anyOf":[{"type":"array"}]}}}`:                                         {warning: "a is an array without items"},
		`"inputSchema":{"type":"object","properties":{"a":{"type":"int"}}}`:                                                       {warning: `"int"`},
		`"inputSchema":{"type":"object","oneOf":[{}]}`:                                                                            {warning: "oneOf at its root"},
		`"inputSchema":{"type":"object","properties":{"a[]":{}}}`:                                                                 {warning: "a[] is a property name"},
		`"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/gone"}}}`:             {warning: "output schema"},
		`"inputSchema":{"type":"object"},"outputSchema":{"type":"object","not":{"$ref":"#/anyOf/0"},"anyOf":[{}]}`:                {},
		`"inputSchema":{"$ref":"#/$defs/a"}`:                                                                                      {fault: "at the root"},
		`"inputSchema":{"type":"object","properties":{"a":"string"}}`:                                                             {fault: "is not a schema"},
		`"inputSchema":{"type":"object"},"outputSchema":{"type":"object","not":{"pattern":"^(?!\\.)[\\w\\-+]{1,3}\\/\\p{L}+?$"}}`: {},
		`"inputSchema":{"type":"object"},"outputSchema":{"type":"object","not":{"pattern":"^\\d+\\-\\d+$"}}`:                      {warning: "output schema"},
		`"inputSchema":{"type":"object"},"annotations":{"destructiveHint":"true"}`:                                                {fault: "destructiveHint"},
	} {
		tool := toolWith(members)
		for got, part := range map[string]string{"fault: " + tool.Fault: want.fault, "warning: " + strings.Join(tool.Warnings(), " "): want.warning} {
			if !strings.Contains(got, part) || part == "" && !strings.HasSuffix(got, ": ") {
				t.Errorf("%s\n\tgot %q, want %q", members, got, part)
			}
		}
	}
}

func TestHashIgnoresOnlySpelling(t *testing.T) {
	hash := toolWith(`"description":"d","inputSchema":{"type":"object"}`).Hash()
	if toolWith(`"inputSchema":{ "type": "object" },"description":"\u0064"`).Hash() != hash || toolWith(`"description":"e","inputSchema":{"type":"object"}`).Hash() == hash {
		t.Fatal("the hash should follow the meaning")
	}
}

func TestBackoffGrowsFromASecondToTenMinutes(t *testing.T) {
	for failures, most := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 10: 10 * time.Minute, 500: 10 * time.Minute} {
		if got := Backoff(failures); got > most || got < most*4/5 {
			t.Errorf("after %d failures: %s", failures, got)
		}
	}
}

func TestMembersOutOfRangeAreDropped(t *testing.T) {
	const valid = `{"annotations":{"audience":["user"],"priority":1.0},"icons":[{"src":"a","theme":"dark"}],"execution":{"taskSupport":"optional"}}`
	for sent, want := range map[string]string{
		valid: valid,
		`{"annotations":{"audience":["user","model"],"priority":5},"icons":[{"src":"a","theme":"any"}],"execution":{"taskSupport":"never"}}`: `{"annotations":{"audience":["user"]},"icons":[{"src":"a"}],"execution":{}}`,
	} {
		if got := string(conform(wire.Open(wire.Raw(sent)), definitionRules).Raw()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
