package upstream

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/proc"
	"mcpconsole/internal/wire"
)

const (
	stderrTailLines = 8
	// drainGrace is how long a dead child's pipes are read. A grandchild may keep them open.
	drainGrace = 100 * time.Millisecond
)

// stdioLink talks to a child process, one message a line.
type stdioLink struct {
	conn        *conn
	process     *proc.Process
	confinement proc.Confinement
	release     func()
	wake        chan struct{}
	// stdoutDone is closed once nothing writes to the child's stdout any more.
	stdoutDone chan struct{}
	workers    sync.WaitGroup

	mu    sync.Mutex
	queue []byte
	// writing is set while a batch from the queue is on its way.
	writing bool
	tail    []string
}

func startStdio(c *conn, cmd command, m *Manager) (*stdioLink, error) {
	release := func() { m.processes.Add(-1) }
	if limit := m.limits().Processes; int(m.processes.Add(1)) > limit {
		release()
		return nil, failf(ActionReconnect, "Disable a server, or raise limits.processes.", "The limit of %d child processes is reached", limit).as(kindDown)
	}
	process, err := proc.Start(cmd.path, c.spec.Args, proc.Environment(c.spec.Env), c.spec.Cwd, cmd.confinement)
	if err != nil {
		release()
		return nil, failf(ActionEdit, "Check that the file, and any interpreter on its first line, can be run.", "The command did not start: %v", err).as(kindDown)
	}
	l := &stdioLink{conn: c, process: process, confinement: cmd.confinement, release: release, wake: make(chan struct{}, 1), stdoutDone: make(chan struct{})}
	stderrDone := make(chan struct{})
	l.workers.Go(l.write)
	l.workers.Go(func() { defer close(l.stdoutDone); l.read() })
	l.workers.Go(func() { defer close(stderrDone); c.log.drain(process.Stderr, l.remember) })
	l.workers.Go(func() { l.watch(stderrDone) })
	return l, nil
}

func (l *stdioLink) describe() string {
	return fmt.Sprintf("process %d, %s", l.process.PID(), l.confinement)
}

// send never waits, so a child that has stopped reading cannot hold up a caller.
// A lone message is written here, and those of concurrent calls share one write.
func (l *stdioLink) send(_ context.Context, m *outgoing) error {
	line, alone := append(wire.Flatten(m.data), '\n'), l.conn.inFlight() <= 1
	l.mu.Lock()
	defer l.mu.Unlock()
	if alone && !l.writing && len(l.queue) == 0 {
		line = line[l.process.TryWrite(line):]
	}
	if len(line) > 0 {
		l.queue = append(l.queue, line...)
		notify.Wake(l.wake)
	}
	return nil
}

func (l *stdioLink) write() {
	const keptBytes = 256 << 10
	var batch []byte
	for {
		select {
		case <-l.wake:
		case <-l.conn.ctx.Done():
			return
		}
		if l.conn.inFlight() > 1 {
			runtime.Gosched() // calls that are about to be sent can then share this write
		}
		l.mu.Lock()
		batch, l.queue, l.writing = l.queue, batch[:0], true
		l.mu.Unlock()
		if _, err := l.process.Stdin.Write(batch); err != nil {
			l.process.Stop(l.stdoutDone) // it can take no more requests; watch reports how it ended
			return
		}
		l.mu.Lock()
		l.writing = false
		l.mu.Unlock()
		if cap(batch) > keptBytes {
			batch = nil
		}
	}
}

func (l *stdioLink) read() {
	in := wire.NewReader(l.process.Stdout, 64<<10, 0).Following(l.conn.maxMessage)
	var warning sync.Once
	out := stdoutReader{conn: l.conn, noise: func(text []byte) {
		warning.Do(func() {
			l.conn.log.add(SourceConsole, "The server prints text on stdout, which is meant for MCP messages. Such lines are skipped.")
		})
		l.remember(l.conn.log.add(SourceStdout, string(text)))
	}}
	for {
		line, err := in.Line()
		if tooLong, ok := errors.AsType[*wire.TooLongError](err); ok {
			l.conn.unreadable(tooLong.Edges, err, nil)
		} else if err != nil {
			return
		} else {
			out.line(line)
		}
	}
}

// watch ends the connection with the child, once its last words are in.
func (l *stdioLink) watch(stderrDone <-chan struct{}) {
	select {
	case <-l.process.Exited():
	case <-l.stdoutDone:
	}
	l.conn.ending.Store(true)
	l.process.Stop(l.stdoutDone)
	giveUp := time.AfterFunc(drainGrace, l.closePipes)
	defer giveUp.Stop()
	<-l.stdoutDone
	<-stderrDone
	f := failf(ActionLogs, remedyLogs, "The process ended (%s)", l.process.Exit())
	if f.Detail = l.lastOutput(); l.confinement.Hides() && lacksRights.MatchString(f.Detail) {
		f.Action, f.Remedy = ActionEdit, remedyRights
	}
	l.conn.fail(f)
}

func (l *stdioLink) remember(line string) {
	if line == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail[max(0, len(l.tail)-stderrTailLines+1):], line)
}

func (l *stdioLink) lastOutput() string {
	const keptOfLine = 240
	l.mu.Lock()
	defer l.mu.Unlock()
	var text strings.Builder
	for _, line := range l.tail {
		if len(line) > keptOfLine {
			line = plain.Cut(line, keptOfLine/2) + strings.ToValidUTF8(line[len(line)-keptOfLine/2:], "")
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func (l *stdioLink) closePipes() {
	_ = l.process.Stdout.Close()
	_ = l.process.Stderr.Close()
}

func (l *stdioLink) ready() {}

func (l *stdioLink) close() {
	l.process.Stop(l.stdoutDone)
	l.workers.Wait()
	l.closePipes()
	l.release()
}
