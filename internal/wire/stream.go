package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

// edgeBytes is how much of each end of an oversized message is kept.
const edgeBytes = 128

// TooLongError reports a message that was skipped. The stream stays usable.
type TooLongError struct {
	Limit int
	// Edges are the start and the end of the message, where its id is.
	Edges []byte
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes (limits.messageBytes)", e.Limit)
}

// Reader splits a stream into lines or server-sent events.
type Reader struct {
	in    *bufio.Reader
	limit int
	// present, if set, gives limit anew as each line arrives.
	present func() int
	// skipping is set within an event that was too long, whose other lines are no message.
	skipping bool
	// LastID and Retry are what the events so far said about resuming. An id counts once
	// its event has ended, or resuming would skip an event that was cut short.
	LastID string
	Retry  time.Duration
}

// NewReader reads messages of up to limit bytes through a buffer of size bytes.
func NewReader(in io.Reader, size, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, size), limit: limit}
}

// NewEventReader is NewReader for a stream that is read by Event.
func NewEventReader(in io.Reader, size, limit int) *Reader {
	return NewReader(&lineFeeds{in: in}, size, limit)
}

// Following returns r with a limit that may change while the stream is open.
func (r *Reader) Following(limit func() int) *Reader {
	r.present = limit
	return r
}

// Line returns the next line, which the caller may keep.
func (r *Reader) Line() ([]byte, error) {
	var line pile
	defer line.release()
	var tail []byte
	for size := 0; ; {
		chunk, err := r.in.ReadSlice('\n')
		if size == 0 && r.present != nil {
			r.limit = r.present()
		}
		size += len(chunk)
		most, more := r.limit+len("data: \r\n"), errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err != nil && !more && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case size <= most && size == len(chunk) && !more:
			return bytes.Clone(bytes.TrimRight(chunk, "\r\n")), nil
		case size <= most:
			if line.add(chunk); !more {
				return bytes.TrimRight(line.part(0, size), "\r\n"), nil
			}
			continue
		case tail == nil:
			line.add(chunk)
			tail = line.part(max(0, size-edgeBytes), size)
		default:
			tail = append(tail, chunk...)
			tail = tail[max(0, len(tail)-edgeBytes):]
		}
		if !more {
			return nil, &TooLongError{Limit: r.limit, Edges: append(line.part(0, min(edgeBytes, line.size)), tail...)}
		}
	}
}

// Event returns the next server-sent event that has data.
func (r *Reader) Event() (name string, data []byte, err error) {
	for id := r.LastID; ; {
		line, err := r.Line()
		if err == nil && len(line) == 0 {
			r.LastID, r.skipping = id, false
		}
		if tooLong, ok := errors.AsType[*TooLongError](err); ok && r.skipping {
			continue
		} else if ok {
			tooLong.Edges, r.skipping = bytes.TrimPrefix(tooLong.Edges, []byte("data:")), true
			return "", nil, err
		}
		// Some servers close the stream without the blank line that ends an event.
		if len(line) == 0 && len(data) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			return name, data, nil
		} else if err != nil {
			return "", nil, err
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "":
			if len(line) == 0 {
				name = ""
			}
		case "event":
			name = string(value)
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if r.skipping {
				continue
			}
			if len(data) == 0 {
				data = value
			} else {
				data = append(append(data, '\n'), value...)
			}
			if r.skipping = len(data) > r.limit; r.skipping {
				return "", nil, &TooLongError{Limit: r.limit, Edges: slices.Concat(data[:min(edgeBytes, len(data))], data[max(0, len(data)-edgeBytes):])}
			}
		}
	}
}

// ReadAll reads one message of up to limit bytes. size is its length, if known.
func ReadAll(in io.Reader, size int64, limit int) ([]byte, error) {
	if size > int64(limit) {
		return nil, &TooLongError{Limit: limit}
	} else if size > 0 {
		data := allocate(int(size))
		_, err := io.ReadFull(in, data)
		return data, err
	}
	var message pile
	defer message.release()
	err := message.fill(in, limit)
	if message.size > limit {
		return nil, &TooLongError{Limit: limit}
	}
	return message.part(0, message.size), err
}
