package config

import (
	"regexp"
	"strings"

	"mcpconsole/internal/fault"
)

const shellOperators = "|&;<>`"

var (
	windowsPath   = regexp.MustCompile(`^([\w-]+=)?([A-Za-z]:|\.\.?|%\w+%)(\\|$)|^\\`)
	shellVariable = regexp.MustCompile(`^\$([A-Za-z_]\w*)`)
	placeholder   = regexp.MustCompile(`^<[\w /.-]+>`)
	continuation  = regexp.MustCompile(`^\\[ \t]*\r?\n`)
	needsNoQuotes = regexp.MustCompile(`^[\pL\d_@%+=:,./~•-]+$`)
)

// JoinCommand quotes words into a line that SplitCommand, or a POSIX shell, reads back.
func JoinCommand(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !needsNoQuotes.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// SplitCommand cuts one command line into words as a POSIX shell would, except
// that Windows paths keep their backslashes and $VAR becomes the reference
// ${VAR}. No shell runs the result, so its operators are refused.
func SplitCommand(line string) ([]string, error) {
	var words []string
	ended := false
	for line != "" {
		if size := len(continuation.FindString(line)); size > 0 {
			line = line[size:]
			continue
		}
		switch line[0] {
		case ' ', '\t', '\r', '\n':
			ended = ended || line[0] == '\n' && len(words) > 0
			line = line[1:]
		case '#':
			line = strings.TrimLeftFunc(line, func(r rune) bool { return r != '\n' })
		default:
			if ended {
				return nil, fault.Field("command", `this is more than one command; give one, or end each line but the last with \`)
			}
			word, rest, err := cutWord(line)
			if err != nil {
				return nil, err
			}
			words, line = append(words, word), rest
		}
	}
	return words, nil
}

func cutWord(line string) (word, rest string, err error) {
	var out strings.Builder
	var quote byte
	for line != "" {
		c, size := line[0], 1
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			out.WriteByte(c)
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			return out.String(), line, nil
		case c == '\\' && continuation.MatchString(line):
			size = len(continuation.FindString(line))
		case c == '\\' && len(line) > 1 && escapes(line[1], quote, out.String()):
			out.WriteByte(line[1])
			size = 2
		case c == '$' && shellVariable.MatchString(line):
			size = len(shellVariable.FindString(line))
			out.WriteString("${" + line[1:size] + "}")
		case quote == 0 && c == '<' && placeholder.MatchString(line):
			return "", "", fault.Field("command", "replace the placeholder in angle brackets with your own value")
		case quote == 0 && strings.IndexByte(shellOperators, c) >= 0, c == '`', strings.HasPrefix(line, "$("):
			return "", "", fault.Field("command", "the command is not run by a shell, so %q has no effect; put it in single quotes if it is plain text, or wrap the line in sh -c '…'", c)
		default:
			out.WriteByte(c)
		}
		line = line[size:]
	}
	if quote != 0 {
		return "", "", fault.Field("command", "a %c quote is never closed", quote)
	}
	return out.String(), "", nil
}

// escapes reports whether a backslash after sofar protects next, or is itself text.
func escapes(next, quote byte, sofar string) bool {
	switch {
	case windowsPath.MatchString(sofar[:min(len(sofar), 64)]), next == '\\' && sofar == "":
		return false
	case quote != 0:
		return strings.IndexByte("\"\\$`", next) >= 0
	}
	return strings.IndexByte(shellOperators+` "'\$#()*?!`, next) >= 0
}
