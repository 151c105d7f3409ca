package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
)

var envAssignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

func pasteCommand(line string) (Draft, error) {
	words, err := SplitCommand(line)
	if err != nil {
		return Draft{}, err
	}
	if len(words) > 2 && words[1] == "mcp" && words[2] == "add" && slices.Contains([]string{"claude", "codex", "gemini"}, words[0]) {
		return pasteAdd(words[3:])
	}
	return draftFromWords("", Entry{}, words)
}

// draftFromWords completes e with a URL, or with variables and a command.
func draftFromWords(name string, e Entry, words []string) (Draft, error) {
	if len(words) > 1 && words[0] == "env" && envAssignment.MatchString(words[1]) {
		words = words[1:]
	}
	for ; len(words) > 0 && envAssignment.MatchString(words[0]); words = words[1:] {
		putPair(&e.Env, words[0], "=")
	}
	switch {
	case len(words) == 0 && e.URL == "":
		return Draft{}, fault.Field("command", "give a URL, a command line or a JSON snippet")
	case len(words) == 0:
	case !loneURL.MatchString(words[0]):
		e.Command, e.Args = words[0], append([]string(nil), words[1:]...)
	case len(words) > 1:
		return Draft{}, fault.Field("url", "give the URL alone, with nothing after it")
	default:
		e.URL = words[0]
	}
	return draftOf(name, e)
}

func putPair(into *map[string]string, pair, separator string) {
	if *into == nil {
		*into = map[string]string{}
	}
	key, value, _ := strings.Cut(pair, separator)
	if separator == ":" {
		value = strings.TrimSpace(value)
	}
	(*into)[key] = value
}

// pasteAdd reads what follows "claude mcp add": options, a name, then a URL or a command.
func pasteAdd(words []string) (Draft, error) {
	var e Entry
	var given []string
	for len(words) > 0 {
		word := words[0]
		if word == "--" {
			given = append(given, words[1:]...)
			break
		}
		if len(given) > 1 && !loneURL.MatchString(given[1]) { // the command's own arguments
			given = append(given, words...)
			break
		}
		if words = words[1:]; !strings.HasPrefix(word, "-") {
			if envAssignment.MatchString(word) && e.Env != nil { // --env takes several
				putPair(&e.Env, word, "=")
			} else {
				given = append(given, word)
			}
			continue
		}
		option, value, joined := strings.Cut(word, "=")
		if !joined {
			if len(words) == 0 {
				return Draft{}, fault.Field("command", "the option %s needs a value", option)
			}
			value, words = words[0], words[1:]
		}
		if err := e.setOption(option, value); err != nil {
			return Draft{}, err
		}
	}
	if len(given) == 0 {
		return Draft{}, fault.Field("command", "the line needs a name, then a command or a URL")
	}
	if err := ValidName(given[0]); err != nil {
		return Draft{}, err
	}
	return draftFromWords(given[0], e, given[1:])
}

func (e *Entry) setOption(option, value string) error {
	switch option {
	case "-t", "--transport":
		e.Transport = Transport(canonicalWord(reflect.TypeFor[Transport](), value))
	case "-e", "--env":
		putPair(&e.Env, value, "=")
	case "-H", "--header":
		putPair(&e.Headers, value, ":")
	case "--url":
		e.URL = value
	case "--client-id":
		e.Auth, e.OAuth.ClientID = AuthOAuth, value
	case "-s", "--scope", "--callback-port": // about the other client, not the server
	default:
		return fault.Field("command", "the option %s is not understood; remove it, and set what it does in the form", option)
	}
	return nil
}
