package e2e

import (
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func packaged(t *testing.T, name string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the package is Debian's")
	}
	content, err := os.ReadFile(filepath.Join("..", "packaging", "deb", name))
	must(t, err)
	return string(content)
}

func TestSystemdHearsOfAStartOnlyOnceItServes(t *testing.T) {
	t.Parallel()
	mustHold(t, packaged(t, "mcp-console.service"), "\nType=notify\n")
	address := "@" + rand.Text()
	systemd, err := net.ListenPacket("unixgram", address)
	must(t, err)
	defer func() { _ = systemd.Close() }()
	next := func() string {
		message := make([]byte, 100)
		must(t, systemd.SetDeadline(time.Now().Add(patience)))
		n, _, err := systemd.ReadFrom(message)
		must(t, err)
		return string(message[:n])
	}

	c := newConsole(t, nil, "NOTIFY_SOCKET="+address)
	c.refused("serve", "--listen", ":0")
	_, err = systemd.WriteTo([]byte("nothing came before"), systemd.LocalAddr())
	must(t, err)
	mustHold(t, next(), "nothing came before")

	c.start()
	mustHold(t, next(), "READY=1")
	if status, _ := get(t, http.DefaultClient, c.url+"/readyz"); status != http.StatusOK {
		t.Errorf("/readyz gave %d", status)
	}
}

func TestThePackagesCommandPutsNoFileInAnotherFolder(t *testing.T) {
	t.Parallel()
	script, dir := packaged(t, "mcp-console"), t.TempDir()
	// In place of the package's files: a user who can enter no folder of the caller's, and a console that says where it runs.
	for name, content := range map[string]string{
		"id": "echo 0", "setpriv": `case "$*" in *" test -x "*) exit 1 ;; esac; shift 6; exec "$@"`, "console": `echo "$LEVEL in $PWD."`,
		"environment": "LEVEL='a $b; c'",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	script = strings.NewReplacer("/usr/lib/mcp-console", dir, "/etc/mcp-console", dir, "/usr/bin", dir, "/var/lib/mcp-console/home", dir, "id -u", "sh "+dir+"/id", "$as_service", "sh $as_service", "$console", "sh $console").Replace(script)
	command := exec.Command("sh", "-c", script, "mcp-console", "backup", "monday.backup")
	command.Env = environment()
	printed, err := command.CombinedOutput()
	mustHold(t, string(printed), "a $b; c in /.")
	must(t, err)
}
