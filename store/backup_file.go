package store

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"mcpconsole/internal/fault"
)

// A backup is one line that names its format, and then frames: a length and that
// much ciphertext. The first frame holds a random id. Each later one is bound to
// that id and to its place, so none can be changed, moved or swapped unnoticed.
const (
	backupName    = "mcp-console backup "
	backupFormat  = 1
	backupIDLabel = "backup"
	frameBytes    = 64 << 10
)

var (
	errNotABackup = fault.New(fault.Invalid, "That file is not a backup of the console. If it was compressed or archived, unpack it first.")
	errCutShort   = fault.New(fault.Invalid, "The backup is cut short: its end is missing.")
	errDamaged    = fault.New(fault.Invalid, "The backup is damaged: it has changed since it was written.")
	errNewer      = fault.New(fault.Invalid, "The backup was written by a newer console. Upgrade this one.")
)

// frames counts the frames of one backup.
type frames struct {
	key   sealer
	id    []byte
	count int
}

func (f *frames) nextLabel() string {
	f.count++
	return fmt.Sprintf("backup %s %d", f.id, f.count)
}

type frameWriter struct {
	frames
	out io.Writer
}

func newFrameWriter(out io.Writer, key sealer) (*frameWriter, error) {
	w := &frameWriter{frames{key: key, id: []byte(rand.Text())}, out}
	if _, err := fmt.Fprintf(out, "%s%d\n", backupName, backupFormat); err != nil {
		return nil, err
	}
	return w, w.writeFrame(backupIDLabel, w.id)
}

func (w *frameWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, frameBytes) {
		if err := w.writeFrame(w.nextLabel(), part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (w *frameWriter) writeFrame(label string, data []byte) error {
	sealed := w.key.seal(label, data)
	_, err := w.out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(sealed))), sealed...))
	return err
}

type frameReader struct {
	frames
	in     io.Reader
	unread bytes.Reader
}

// newFrameReader asks for the key only once the file has proved to be a backup.
func (s *Store) newFrameReader(file io.Reader, o Options) (*frameReader, error) {
	in := bufio.NewReader(file)
	line, err := in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, unreadable(err)
	}
	var format int
	if _, err := fmt.Sscanf(string(line), backupName+"%d", &format); err != nil {
		return nil, errNotABackup
	} else if format > backupFormat {
		return nil, errNewer
	} else if bytes.HasSuffix(line, []byte("\r\n")) { // it was copied as text
		return nil, errDamaged
	}
	r := &frameReader{in: in}
	id, err := r.readFrame()
	if err != nil {
		return nil, unreadable(err)
	}
	if err := s.loadKeys(o, false); err != nil {
		return nil, err
	}
	if r.key, r.id, err = s.keys.find(backupIDLabel, id); err != nil {
		return nil, fault.New(fault.Invalid, "%s is not the key that this backup was encrypted with. It needs the key that was in force when it was taken.", s.keySource())
	}
	return r, nil
}

func (r *frameReader) Read(data []byte) (int, error) {
	if r.unread.Len() == 0 {
		frame, err := r.readFrame()
		if err != nil {
			return 0, err
		}
		if frame, err = r.key.open(r.nextLabel(), frame); err != nil {
			return 0, errDamaged
		}
		r.unread.Reset(frame)
	}
	return r.unread.Read(data)
}

func (r *frameReader) readFrame() ([]byte, error) {
	var size uint32
	if err := binary.Read(r.in, binary.BigEndian, &size); err != nil {
		return nil, err
	} else if size == 0 || size > 2*frameBytes {
		return nil, errDamaged
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(r.in, frame)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return frame, err
}

// unreadable names the cause of an error in reading a backup.
func unreadable(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return fault.New(fault.Invalid, "The backup cannot be read: %w", err)
}
