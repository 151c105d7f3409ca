package upstream

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/redact"
)

// Where a log line came from.
const (
	SourceStderr  = "stderr"
	SourceStdout  = "stdout"
	SourceServer  = "server"
	SourceConsole = "console"
	SourceNode    = "node"
)

const (
	maxLineBytes = 8 << 10
	// lineOverhead makes short lines count, so that their number is bounded too.
	lineOverhead = 32
)

// LogLine is one line of a server's log, without secrets or control characters.
type LogLine struct {
	// Seq counts up, so that a reader can tell which lines are new.
	Seq    int64     `json:"seq"`
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Text   string    `json:"text"`
}

// Log keeps the latest output of one server. It is safe for concurrent use.
type Log struct {
	Changed notify.Signal

	prefix   string
	logger   *slog.Logger
	redactor *redact.Set
	limit    func() int

	mu    sync.Mutex
	lines []LogLine
	size  int
	seq   int64
}

func (l *Log) clean(text string) string { return l.redactor.Text(plain.Text(text)) }

// add records a line, and returns it as it may be shown.
func (l *Log) add(source, text string) string { return l.addAt(time.Now(), source, text) }

func (l *Log) addAt(at time.Time, source, text string) string {
	text = plain.Cut(strings.TrimRight(l.clean(text), " \t\n"), maxLineBytes)
	if text == "" {
		return ""
	}
	l.logger.Info(l.prefix + " " + text)
	l.mu.Lock()
	l.seq++
	l.lines = append(l.lines, LogLine{Seq: l.seq, Time: at, Source: source, Text: text})
	for l.size += len(text) + lineOverhead; l.size > l.limit() && len(l.lines) > 1; l.lines = l.lines[1:] {
		l.size -= len(l.lines[0].Text) + lineOverhead
	}
	l.mu.Unlock()
	l.Changed.Notify()
	return text
}

// Lines returns what is kept, oldest first.
func (l *Log) Lines() []LogLine { return l.After(0) }

// After returns the kept lines that follow the one with a Seq.
func (l *Log) After(seq int64) []LogLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines[max(0, len(l.lines)-int(l.seq-seq)):])
}

// drain logs a child's stderr until it ends, and passes each line to seen.
func (l *Log) drain(stderr io.Reader, seen func(line string)) {
	in := bufio.NewReaderSize(stderr, maxLineBytes/2)
	pending := ""
	for {
		chunk, err := in.ReadSlice('\n')
		pending += string(chunk)
		if !errors.Is(err, bufio.ErrBufferFull) {
			seen(l.add(SourceStderr, pending))
			if pending = ""; err != nil {
				return
			}
		} else if pending = l.clean(pending); len(pending) > maxLineBytes {
			// An endless line is logged in pieces. Its end is held back, as that may be half of a secret.
			cut := len(pending) - maxLineBytes/2
			seen(l.add(SourceStderr, pending[:cut]))
			pending = pending[cut:]
		}
	}
}

// scrub makes a status fit to show.
func (l *Log) scrub(status Status) Status {
	status.Reason = plain.Line(l.clean(status.Reason), 400)
	status.Remedy = plain.Line(l.clean(status.Remedy), 400)
	status.Detail = plain.Cut(strings.TrimSpace(l.clean(status.Detail)), 2000)
	return status
}
