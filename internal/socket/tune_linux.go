package socket

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// mostAtOnce keeps a system call short, since the collector cannot interrupt it.
const mostAtOnce = 256 << 10

type conn struct {
	*net.TCPConn
	reading, writing direction
}

func tune(c net.Conn, err error) (net.Conn, error) {
	tcp, ok := c.(*net.TCPConn)
	if err != nil || !ok {
		return c, err
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	tuned := &conn{
		TCPConn: tcp,
		reading: direction{name: "read", trap: syscall.SYS_READ, whenReady: raw.Read},
		writing: direction{name: "write", trap: syscall.SYS_WRITE, whenReady: raw.Write},
	}
	tuned.reading.attempt, tuned.writing.attempt = tuned.reading.try, tuned.writing.try
	return tuned, nil
}

// direction holds the state of one read or write at a time, so that neither allocates.
type direction struct {
	sync.Mutex
	name      string
	trap      uintptr
	whenReady func(func(fd uintptr) bool) error
	attempt   func(fd uintptr) bool

	data  []byte
	moved uintptr
	errno syscall.Errno
}

func (d *direction) try(fd uintptr) (done bool) {
	for d.errno = syscall.EINTR; d.errno == syscall.EINTR; {
		d.moved, _, d.errno = syscall.RawSyscall(d.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(d.data))), uintptr(len(d.data)))
	}
	return d.errno != syscall.EAGAIN
}

// move waits as net does, under its deadlines, and gives the errors that net would.
func (c *conn) move(d *direction, data []byte) (int, error) {
	d.data = data[:min(len(data), mostAtOnce)]
	err := d.whenReady(d.attempt)
	if d.data = nil; err != nil {
		err = cmp.Or(errors.Unwrap(err), err)
	} else if d.errno != 0 {
		err = os.NewSyscallError(d.name, d.errno)
	} else {
		return int(d.moved), nil
	}
	return 0, &net.OpError{Op: d.name, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

func (c *conn) Read(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	n, err := c.move(&c.reading, data)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(data []byte) (written int, _ error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for written < len(data) {
		n, err := c.move(&c.writing, data[written:])
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}
