package views

import (
	"io"
	"strings"
)

// costly estimates the parser's steps where they grow with the square of the text: marks that
// never pair up, links that never close, nesting, and the empty cells that fill out a table's rows.
func costly(text string) bool {
	const most, stepsPerCell = 30_000_000, 300
	steps, marks, columns := 0, 0, 0
	for line := range strings.Lines(text) {
		if strings.Trim(line, " \t\r\n") == "" {
			marks, columns = 0, 0
			continue
		}
		more, bars := 0, strings.Count(line, "|")
		for _, mark := range []string{"*", "_", "~", "["} {
			more += strings.Count(line, mark)
		}
		nesting := len(line) - len(strings.TrimLeft(line, " \t>-+*0123456789.)"))
		marks, columns = marks+more, max(columns, bars)
		steps += more*marks + strings.Count(line, "](")*len(line)/2 + nesting*nesting + (columns-bars)*stepsPerCell
		if steps > most {
			return true
		}
	}
	return false
}

// boundedBuffer stops a page that repeats itself, as each use of a link's label repeats its address.
type boundedBuffer struct {
	text []byte
	most int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.text)+len(data) > b.most {
		return 0, io.ErrShortBuffer
	}
	b.text = append(b.text, data...)
	return len(data), nil
}
