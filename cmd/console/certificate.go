package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// recheckAfter is how old the certificate may be before a handshake reads its files again.
const recheckAfter = time.Second

// certificate follows a pair of files. While they do not load, as in the middle
// of a renewal, the last good pair stays in use.
type certificate struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
	problem string
}

func loadCertificate(certFile, keyFile string, logger *slog.Logger) (*certificate, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, logger: logger}
	if err := c.load(); err != nil {
		return nil, fmt.Errorf("--tls-cert %s and --tls-key %s do not load: %w", certFile, keyFile, err)
	}
	return c, nil
}

func (c *certificate) load() error {
	c.checked = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return err
	}
	if c.current == nil || !c.current.Leaf.Equal(pair.Leaf) {
		if expires := pair.Leaf.NotAfter; time.Now().After(expires) {
			c.logger.Warn("the certificate has expired", "file", c.certFile, "expired", expires)
		} else {
			c.logger.Info("loaded the certificate", "file", c.certFile, "expires", expires)
		}
	}
	c.current, c.problem = &pair, ""
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) < recheckAfter {
		return c.current, nil
	}
	if err := c.load(); err != nil && err.Error() != c.problem {
		c.problem = err.Error()
		c.logger.Warn("the last good certificate stays in use", "file", c.certFile, "error", err)
	}
	return c.current, nil
}
