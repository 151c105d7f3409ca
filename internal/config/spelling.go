package config

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
)

var (
	separators = strings.NewReplacer("_", "", "-", "", " ", "")
	wordBreak  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	restricts  = regexp.MustCompile(`allow|deny|denied|block|blacklist|whitelist|include|exclude|enable|disable|filter|permit|forbid|restrict|hid|only|ban`)
)

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

func snakeCase(key string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(key, "${1}_$2"))
}

// restrictsTools reports whether a key reads like a list of tools to admit or hide.
func restrictsTools(key string) bool {
	return strings.Contains(fold(key), "tool") && restricts.MatchString(fold(key))
}

// Nearest returns the known word that word is probably a slip for, or "".
func Nearest(word string, known []string) string {
	word = fold(word)
	best, least := "", 3
	for _, candidate := range known {
		folded, allowed := fold(candidate), 1
		if len(folded) >= 8 {
			allowed = 2
		}
		if max(len(word)-len(folded), len(folded)-len(word)) > allowed {
			continue
		}
		if d := distance(word, folded); d <= allowed && d < least {
			best, least = candidate, d
		}
	}
	return best
}

// ParseMode reads an approval mode in any accepted spelling. An empty word is the unset mode.
func ParseMode(word string) (Mode, error) {
	mode := Mode(canonicalWord(reflect.TypeFor[Mode](), word))
	if complaint := choice(mode, modes...); complaint != "" {
		return "", fault.Field("approval", "approval %s", complaint)
	}
	return mode, nil
}

// distance counts the insertions, deletions, changes and swaps between two words.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(last[j], last[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}

var (
	modes     = []Mode{ModeAllow, ModeAuto, ModeAsk, ModePrompt, ModeDeny}
	audiences = []Audience{Personal, Team, Public}

	modeWords      = map[string]Mode{"approve": ModeAllow, "approval": ModeAsk}
	transportWords = map[string]Transport{
		"http": StreamableHTTP, "https": StreamableHTTP, "streamable": StreamableHTTP,
		"streamablehttp": StreamableHTTP, "httpstream": StreamableHTTP, "local": Stdio,
	}
)

// canonicalWord translates other products' words for a value of type t.
func canonicalWord(t reflect.Type, word string) string {
	lower := strings.ToLower(word)
	switch t {
	case reflect.TypeFor[Mode]():
		if word == "Auto" { // Netclaw's, which never asks
			return string(ModeAllow)
		}
		return cmp.Or(string(modeWords[lower]), lower)
	case reflect.TypeFor[Transport]():
		if lower == "remote" { // either HTTP transport
			return ""
		}
		return cmp.Or(string(transportWords[fold(word)]), lower)
	case reflect.TypeFor[Audience](), reflect.TypeFor[Sharing]():
		return lower
	}
	return word
}

// choice returns what is wrong with a value that must be unset or one of choices.
func choice[T ~string](value T, choices ...T) string {
	if value == "" || slices.Contains(choices, value) {
		return ""
	}
	words := make([]string, len(choices))
	for i, c := range choices {
		words[i] = string(c)
	}
	complaint := "must be one of " + strings.Join(words, ", ")
	if meant := Nearest(string(value), words); meant != "" {
		complaint += `; did you mean "` + meant + `"?`
	}
	return complaint
}
