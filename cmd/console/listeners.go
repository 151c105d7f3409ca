package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"mcpconsole/internal/cli"
	"mcpconsole/internal/socket"
)

// listeners are the console's open ports: the one that was asked for, and last,
// one that speaks clear text on loopback. They may be the same. The commands of
// this machine use the last, so they need no certificate, name or proxy.
type listeners []net.Listener

func listen(e exposure, o cli.ServeOptions, logger *slog.Logger) (listeners, error) {
	front, err := net.ListenTCP("tcp", e.address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	all := listeners{socket.Listener{Listener: front}}
	if e.tls {
		var renewing *certificate
		renewing, err = loadCertificate(o.TLSCert, o.TLSKey, logger)
		all[0] = tls.NewListener(all[0], &tls.Config{GetCertificate: renewing.get, NextProtos: []string{"h2", "http/1.1"}})
	}
	if err == nil && (e.tls || !e.address.IP.IsLoopback()) {
		var local net.Listener
		if local, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
			all = append(all, socket.Listener{Listener: local})
		}
	}
	if err != nil {
		all.close()
		return nil, err
	}
	return all, nil
}

func (all listeners) close() {
	for _, listener := range all {
		_ = listener.Close()
	}
}

// announced is the URL for this machine's commands.
func (all listeners) announced() string { return "http://" + all[len(all)-1].Addr().String() }

// frontURL is how a browser on this machine reaches the port that was asked for, if that has no TLS.
func (all listeners) frontURL() string {
	address := *all[0].Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
