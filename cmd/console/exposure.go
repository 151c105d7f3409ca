package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"mcpconsole/internal/cli"
)

// exposure is who can reach the console, and what protects them on the way.
type exposure struct {
	address   *net.TCPAddr
	publicURL string
	tls       bool
	proxies   []netip.Prefix
	// proxiesOnly is set if the console speaks clear text to a network, for its proxies' sake.
	proxiesOnly bool
}

// checkExposure refuses, before any port is open, a set-up that would carry
// passwords and tokens over a network in clear text unless that was asked for.
func checkExposure(o cli.ServeOptions) (e exposure, err error) {
	var urlErr, proxyErr error
	e.publicURL, urlErr = checkPublicURL(o.PublicURL)
	e.proxies, proxyErr = parseProxies(o.TrustedProxies)
	if e.address, err = net.ResolveTCPAddr("tcp", o.Listen); err != nil {
		err = fmt.Errorf("--listen takes a host and a port, such as %s: %w", cli.DefaultListen, err)
	}
	if err := cmp.Or(err, urlErr, proxyErr); err != nil {
		return e, err
	}
	e.tls = o.TLSCert != ""
	https := strings.HasPrefix(e.publicURL, "https:")
	switch {
	case e.tls != (o.TLSKey != ""):
		return e, errors.New("--tls-cert and --tls-key go together")
	case e.tls && !https:
		return e, errors.New("with --tls-cert, give the name on the certificate as --public-url, such as https://console.example.com:5199")
	case e.proxies != nil && e.publicURL == "":
		return e, errors.New("with --trusted-proxy, give the proxy's own address as --public-url, such as https://console.example.com")
	case e.tls || o.AllowHTTP || e.address.IP.IsLoopback():
		return e, nil
	case e.proxies != nil && https:
		e.proxiesOnly = true
		return e, nil
	}
	return e, fmt.Errorf("listening on %s would carry passwords and tokens over the network in clear text; "+
		"give --tls-cert and --tls-key, or --trusted-proxy with an https --public-url, or on a network that you trust, --allow-http", o.Listen)
}

func checkPublicURL(text string) (string, error) {
	text = strings.TrimRight(text, "/")
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || text != u.Scheme+"://"+u.Host) {
		return "", errors.New("--public-url takes an origin with no path, such as https://console.example.com")
	}
	return text, nil
}

func parseProxies(texts []string) (proxies []netip.Prefix, _ error) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		prefix, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxy takes an IP address or a range such as 10.0.0.0/24, not %q", text)
		} else if prefix.Bits() == 0 {
			return nil, fmt.Errorf("--trusted-proxy %s would let anyone claim any address; name the proxy's own network", text)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}
