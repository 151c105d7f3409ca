//go:build !linux

package socket

import "net"

func tune(c net.Conn, err error) (net.Conn, error) { return c, err }
