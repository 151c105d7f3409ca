package upstream

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/wire"
)

// stdoutReader makes messages of a child's lines, however untidily it prints them.
type stdoutReader struct {
	conn *conn
	// noise gets what is not a message.
	noise func(text []byte)
	// indented collects a message that is printed over many lines.
	indented []byte
}

func (r *stdoutReader) line(line []byte) {
	switch continues := len(line) > 0 && bytes.IndexByte([]byte(" \t}"), line[0]) >= 0; {
	case r.indented != nil && continues && len(r.indented) < r.conn.maxMessage():
		if r.indented = append(r.indented, line...); line[0] != '}' {
			return
		}
		line, r.indented = r.indented, nil
	case r.indented != nil:
		r.noise(r.indented)
		r.indented = nil
	}
	if string(line) == "{" {
		r.indented = line
	} else if !r.conn.receive(line, nil) {
		r.salvage(line)
	}
}

// salvage finds the messages on a line that has other text too, such as a
// banner printed without a newline.
func (r *stdoutReader) salvage(line []byte) {
	const mostTries = 16
	var noise []byte
	rest, found := line, false
	for tries := 0; tries < mostTries; {
		i := bytes.Index(rest, []byte(`{"`))
		if i < 0 {
			break
		}
		noise, rest = append(noise, rest[:i]...), rest[i:]
		value, _ := jsontext.NewDecoder(bytes.NewBuffer(rest), wire.Lenient).ReadValue()
		// A request after other text is more likely the console's own, being logged.
		if m, err := wire.Parse(value); err == nil && (m.IsReply() || m.ID == nil || len(noise) == 0) {
			found, rest = r.conn.receive(value, nil), rest[len(value):]
			continue
		}
		skip := max(len(value), 1)
		noise, rest, tries = append(noise, rest[:skip]...), rest[skip:], tries+1
	}
	if noise = append(noise, rest...); !found && r.conn.malformed(line, nil) || len(bytes.TrimSpace(noise)) == 0 {
		return
	}
	r.noise(noise)
}
