package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func TestUnsafeOrWrongServeFlagsAreRefused(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	for flags, want := range map[string]string{
		"--listen :0": "clear text",
		"--listen 0.0.0.0:0 --public-url https://console.example":                              "clear text",
		"--listen :0 --trusted-proxy 127.0.0.1 --public-url http://console.example":            "clear text",
		"--trusted-proxy 127.0.0.1":                                                            "--public-url",
		"--trusted-proxy proxy.example":                                                        "an IP address or a range",
		"--trusted-proxy 0.0.0.0/0":                                                            "anyone claim any address",
		"--tls-cert c.pem":                                                                     "go together",
		"--tls-cert c.pem --tls-key k.pem":                                                     "--public-url",
		"--listen 127.0.0.1:0 --tls-cert c.pem --tls-key k.pem --public-url https://a.example": "c.pem: no such file",
		"--listen 5199":     "a host and a port",
		"--log-format yaml": "text or json",
		"--log-level loud":  "--log-level",
	} {
		mustHold(t, c.refused(append([]string{"serve"}, strings.Fields(flags)...)...), want)
	}
	c.env = []string{"CONSOLE_DRAIN_TIME=soon"}
	mustHold(t, c.refused("serve"), "CONSOLE_DRAIN_TIME", "duration")
	mustHold(t, c.refused("serve", "--drain-time", "1s", "--listen", ":0"), "clear text")
}

func mustBeJSONLines(t *testing.T, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if record := fromJSON[object](t, line); record["time"] == nil || record["level"] == nil || record["msg"] == nil {
			t.Errorf("not a log record: %s", line)
		}
	}
}

func TestJSONLogsHoldNothingElseAndNoSecret(t *testing.T) {
	t.Parallel()
	const secret = `hush"<now>\é-123`
	entry := stdioMock(t, mock.Options{Stderr: "key is $KEY\n"}, object{"env": object{"KEY": "${secret:key}"}})
	c := newConsole(t, withServers(object{"m": entry}), "CONSOLE_LOG_FORMAT=json", "CONSOLE_LISTEN=127.0.0.1:0")
	c.start()
	c.api("PUT", "/secrets/key", object{"value": secret})
	eventually(t, func() error { return lacks(c.log.String(), "key is [redacted]") })
	for _, args := range [][]string{{"serve"}, {"serve", "--lissen"}, {"--listen", ":0"}} {
		failure := c.refused(args...)
		mustHold(t, failure, `"level":"ERROR"`)
		mustBeJSONLines(t, failure)
	}
	c.stop()
	mustBeJSONLines(t, c.log.String())
	mustHold(t, c.log.String(), "login-link")
	mustNotHold(t, c.log.String(), "hush", "/login/link")

	c.env = []string{"CONSOLE_LOG_LEVEL=warn"}
	c.start()
	c.await("m", "connected")
	c.stop()
	mustNotHold(t, c.log.String(), "INFO")
}

// writeCertificate makes a self-signed pair for console.example, and adds it to roots.
func writeCertificate(t *testing.T, dir string, serial int64, roots *x509.CertPool) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"console.example"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	roots.AppendCertsFromPEM(public)
	must(t, os.WriteFile(filepath.Join(dir, "cert.pem"), public, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}

func unusedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestTLSFollowsARenewalAndLocalCommandsWork(t *testing.T) {
	t.Parallel()
	dir, roots, address := t.TempDir(), x509.NewCertPool(), unusedAddress(t)
	writeCertificate(t, dir, 1, roots)
	c := newConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}),
		"CONSOLE_TLS_CERT="+filepath.Join(dir, "cert.pem"), "CONSOLE_TLS_KEY="+filepath.Join(dir, "key.pem"), "CONSOLE_PUBLIC_URL=https://console.example")
	c.flags = []string{"--listen", address}
	c.start()
	mustHold(t, c.run("mcp", "call", "m", "echo", `{"text":"local"}`), "local")

	remote := &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, ForceAttemptHTTP2: true,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) },
		},
	}
	link, err := url.Parse(c.link)
	must(t, err)
	signedIn, err := remote.PostForm(c.link, url.Values{"token": {link.Query().Get("token")}, "password": {"correct horse"}})
	must(t, err)
	signedIn.Body.Close()
	mustHold(t, fmt.Sprint(signedIn.Proto, signedIn.Header), "HTTP/2.0", "__Host-console=", "; Secure", "Strict-Transport-Security:[max-age=")

	serves := func(serial int64) error {
		response, err := remote.Get("https://console.example/readyz")
		must(t, err)
		response.Body.Close()
		if got := response.TLS.PeerCertificates[0].SerialNumber.Int64(); got != serial {
			return fmt.Errorf("certificate %d is served", got)
		}
		return nil
	}
	must(t, os.WriteFile(filepath.Join(dir, "key.pem"), []byte("half written"), 0o600))
	eventually(t, func() error {
		must(t, serves(1))
		return lacks(c.log.String(), "the last good certificate stays in use")
	})
	writeCertificate(t, dir, 2, roots)
	eventually(t, func() error { return serves(2) })
}
