package wire

import (
	"bytes"
	"io"
)

// lineFeeds turns the CR and CRLF that an event stream may end its lines with into LF.
type lineFeeds struct {
	in      io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(buffer []byte) (int, error) {
	n, err := l.in.Read(buffer)
	if !l.afterCR && bytes.IndexByte(buffer[:n], '\r') < 0 {
		return n, err
	}
	kept := buffer[:0]
	for _, b := range buffer[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}
