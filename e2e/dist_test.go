package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestTheArchivesBinaryAloneDoesTheMainJob(t *testing.T) {
	t.Parallel()
	dist, elsewhere := t.TempDir(), t.TempDir()
	name := "mcp-console_9.8.7_" + runtime.GOOS + "_" + runtime.GOARCH
	// With the compiler settings of the other tests, little but the linking is left to do.
	cgo, err := exec.Command("go", "env", "CGO_ENABLED").Output()
	must(t, err)
	pack := exec.Command("make", "-C", "..", "dist", "VERSION=9.8.7", "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist, "DEB=no",
		"BUILD_FLAGS=", "CGO_ENABLED="+strings.TrimSpace(string(cgo)))
	for _, step := range []*exec.Cmd{pack, exec.Command("tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz"))} {
		if printed, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, printed)
		}
	}
	read := func(path ...string) string {
		content, err := os.ReadFile(filepath.Join(append([]string{dist}, path...)...))
		must(t, err)
		return string(content)
	}
	mustHold(t, read("SHA256SUMS"), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(name+".tar.gz"))), name))
	binary := filepath.Join(elsewhere, "console")
	must(t, os.Rename(filepath.Join(dist, name, "console"), binary))
	modules, err := exec.Command("go", "version", "-m", binary).Output()
	must(t, err)
	licensed := []string{"==== Go ====", "==== datastar ====", "==== lucide ====", "modernc.org/sqlite@"}
	for _, module := range regexp.MustCompile(`\tdep\t(\S+)\t(\S+)`).FindAllStringSubmatch(string(modules), -1) {
		licensed = append(licensed, module[1]+"@"+module[2])
	}
	mustHold(t, read(name, "THIRD-PARTY-LICENSES"), licensed...)

	c := newConsole(t, nil, "PATH=/usr/bin:/bin")
	c.binary = binary
	mustHold(t, c.run("version"), "9.8.7")
	c.run("mcp", "add", "m", "--", stdioMock(t, mock.Options{})["command"].(string), "{}")
	c.start()
	mustHold(t, c.client(modern).call("m__echo", object{"text": "from the archive"}), "from the archive")
	_, page := get(t, http.DefaultClient, c.link)
	assets := regexp.MustCompile(`/static/[^"]+`).FindAllString(page, -1)
	mustHold(t, strings.Join(assets, " "), ".css")
	for _, asset := range assets {
		if status, _ := get(t, http.DefaultClient, c.url+asset); status != http.StatusOK {
			t.Errorf("%s gave %d", asset, status)
		}
	}
}
