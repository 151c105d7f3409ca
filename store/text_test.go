package store

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// awkward is text that PostgreSQL refuses, or that looks like its escape.
var awkward = []string{"a\x00b", "\xff\xfe", "cut \xe2\x82", escapeMark + "00", escapeMark, "\uFFFD", `'); --\`, "Zebra", "apple", "Éclair"}

func TestEscapedTextIsValidAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(awkward), rapid.String())).Draw(t, "parts"), "")
		if escaped := escapeText(text); !utf8.ValidString(escaped) || strings.Contains(escaped, "\x00") || unescapeText(escaped) != text {
			t.Fatalf("%q became %q", text, escaped)
		}
	})
}

func TestAnyTextIsStoredAsItIs(t *testing.T) {
	s, ctx := openForTest(t, chosenOptions(t)), t.Context()
	check(t, s.AddUser(ctx, User{ID: "u", Name: "u"}), s.AddChat(ctx, Session{ID: "s", OwnerID: "u"}))
	for _, text := range awkward {
		check(t, s.LogCall(&Call{Server: text, Name: text, Detail: text, Result: text}), s.SetSwitch(ctx, Switch{"s", "m", text}, false),
			s.PutChatMessages(ctx, "s", []ChatMessage{{1, text}}), s.AddEvent(ctx, text, text))
		calls, callsErr := s.Calls(ctx, CallFilter{Server: text})
		switches, switchesErr := s.Switches(ctx)
		messages, messagesErr := s.ChatMessages(ctx, "s", 0, 0)
		events, eventsErr := s.Events(ctx, EventFilter{Actor: text})
		check(t, callsErr, switchesErr, messagesErr, eventsErr)
		if len(calls) != 1 || calls[0].Result != text || !slices.Contains(switches, Switch{"s", "m", text}) || messages[0].Body != text || len(events) != 1 {
			t.Errorf("%q came back as %#v, %#v, %#v, %#v", text, calls, switches, messages, events)
		}
	}
}

func TestNamesSortByTheirBytes(t *testing.T) {
	s, want := openForTest(t, chosenOptions(t)), []string{"Zebra", "_under", "apple", "Éclair"}
	for _, name := range slices.Backward(want) {
		check(t, s.PutSealed(t.Context(), Sealed{Kind: KindSecret, Name: name}))
	}
	got, err := s.AllSealed(t.Context(), KindSecret)
	if err != nil || !slices.EqualFunc(got, want, func(v Sealed, name string) bool { return v.Name == name }) {
		t.Fatal(got, err)
	}
}
