// Package e2e drives the built binary by browser, CLI and MCP client.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

// patience bounds every wait. It says nothing about speed: a loaded machine must pass too.
const patience = 45 * time.Second

var (
	binDir     string
	buildFlags []string
	builds     sync.Map
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "console-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binDir = dir
	m.Run()
}

// build compiles a main package once for all tests, and returns the binary's path.
func build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	path := filepath.Join(binDir, filepath.Base(pkg))
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() ([]byte, error) {
		return exec.Command("go", append(append([]string{"build", "-o", path}, flags...), pkg)...).CombinedOutput()
	}))
	if output, err := once.(func() ([]byte, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return path
}

func consoleBinary(t testing.TB) string { return build(t, "mcpconsole/cmd/console", buildFlags...) }

// missing skips a test that cannot run here, except in CI, where nothing may be skipped.
func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// npmBin returns the path of a program from e2e/package.json.
func npmBin(t testing.TB, name string) string {
	t.Helper()
	path, _ := filepath.Abs(filepath.Join("node_modules", ".bin", name))
	if _, err := os.Stat(path); err != nil {
		missing(t, name+" (run npm ci in e2e)")
	}
	return path
}

// environment has the tests' own Node first in PATH, and nothing that leads to another console.
func environment(more ...string) []string {
	bin, _ := filepath.Abs(filepath.Join("node_modules", ".bin"))
	return append(append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"CONSOLE_URL=", "CONSOLE_TOKEN=", "CONSOLE_SECRET_KEY=", "CONSOLE_DATABASE_URL=", "CONSOLE_DRAIN_TIME=5s", "GORACE=atexit_sleep_ms=0"), more...)
}

// eventually waits until check returns nil.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(15 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// lacks returns an error for the first part that text does not hold.
func lacks(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("no %q in: %.3000s", part, text)
		}
	}
	return nil
}

func mustHold(t testing.TB, text string, parts ...string) {
	t.Helper()
	if err := lacks(text, parts...); err != nil {
		t.Fatal(err)
	}
}

func mustNotHold(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Fatalf("found %q in: …%.600s", part, text[max(0, i-200):])
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func fromJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in: %.600s", err, text)
	}
	return value
}

// object is a JSON object in a test.
type object = map[string]any

// output collects what a process prints.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// console is the built binary with a home folder of its own.
type console struct {
	t    testing.TB
	home string
	// userHome stands in for the home of whoever runs the tests, where the console looks for files to import.
	userHome string
	// binary, if set, runs from its own folder in the place of the one that the tests build.
	binary string
	// database is set under TEST_DATABASE=postgres.
	database store.Options
	// env and flags apply from the next start.
	env, flags []string
	// url, link (the first sign-in link, if one was printed) and log are those of the latest start.
	url, link string
	log       *output
	process   *exec.Cmd
}

// newConsole prepares a home folder. The document is JSON5 text, a value to encode, or nil for none.
func newConsole(t testing.TB, document any, env ...string) *console {
	c := &console{t: t, home: t.TempDir(), userHome: t.TempDir(), env: env}
	c.database.DatabaseURL, c.database.Key = storetest.Chosen(t)
	if document != nil {
		c.writeDocument(document)
	}
	t.Cleanup(func() {
		if c.stop(); t.Failed() && c.log != nil {
			text := c.log.String()
			t.Logf("the console's log ends:\n%s", text[max(0, len(text)-2000):])
		}
	})
	return c
}

// startConsole is newConsole and start.
func startConsole(t testing.TB, document any, env ...string) *console {
	t.Helper()
	c := newConsole(t, document, env...)
	c.start()
	return c
}

// withServers makes a document that has only these servers.
func withServers(servers object) object { return object{"mcp": object{"servers": servers}} }

func (c *console) documentPath() string { return filepath.Join(c.home, "console.json") }

func (c *console) writeDocument(document any) {
	text, isText := document.(string)
	if !isText {
		text = toJSON(document)
	}
	if c.database.DatabaseURL != "" && c.url != "" {
		c.inStore(func(db *store.Store) error { return db.AddRevision(context.Background(), []byte(text), "test", "") })
		return
	}
	must(c.t, os.WriteFile(c.documentPath(), []byte(text), 0o600))
}

func (c *console) document() string {
	text, err := os.ReadFile(c.documentPath())
	if c.database.DatabaseURL != "" {
		c.inStore(func(db *store.Store) error {
			text, err = db.RevisionText(context.Background(), 0)
			return err
		})
	}
	must(c.t, err)
	return string(text)
}

func (c *console) inStore(work func(*store.Store) error) {
	db, err := store.Open(context.Background(), c.database)
	must(c.t, err)
	must(c.t, errors.Join(work(db), db.Close()))
}

func (c *console) command(ctx context.Context, args ...string) *exec.Cmd {
	binary, dir := c.binary, filepath.Dir(c.binary)
	if binary == "" {
		binary = consoleBinary(c.t)
	}
	command := exec.CommandContext(ctx, binary, args...)
	command.Dir = dir
	command.Env = environment(append([]string{"CONSOLE_HOME=" + c.home, "HOME=" + c.userHome, "XDG_CONFIG_HOME=",
		"CONSOLE_DATABASE_URL=" + c.database.DatabaseURL, "CONSOLE_SECRET_KEY=" + c.database.Key}, c.env...)...)
	return command
}

var printedLink = regexp.MustCompile(`\S+/login/link\S+`)

// start serves on a free port, or after a stop, on the same one again.
func (c *console) start() {
	c.t.Helper()
	listen := "127.0.0.1:0"
	if c.url != "" {
		listen = strings.TrimPrefix(c.url, "http://")
	}
	c.log, c.process = &output{}, c.command(context.Background(), append([]string{"serve", "--no-browser", "--listen", listen}, c.flags...)...)
	c.process.Stdout, c.process.Stderr = c.log, c.log
	must(c.t, c.process.Start())
	eventually(c.t, func() error {
		if strings.Contains(c.log.String(), `"msg":"serving"`) {
			return nil
		}
		return lacks(c.log.String(), "Its files are in")
	})
	address, err := os.ReadFile(filepath.Join(c.home, "console.url"))
	must(c.t, err)
	c.link = printedLink.FindString(c.log.String())
	if url := strings.TrimSpace(string(address)); url != c.url { // a balancer reads it during a restart
		c.url = url
	}
}

func (c *console) end(signal os.Signal) error {
	process := c.process
	c.process = nil
	defer time.AfterFunc(patience, func() { _ = process.Process.Signal(syscall.SIGQUIT) }).Stop()
	err := errors.Join(process.Process.Signal(signal), process.Wait())
	if text := c.log.String(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic") {
		c.t.Errorf("the console raced or panicked:\n%s", text)
	}
	return err
}

// stop ends the console as a service manager would, and expects a clean exit.
func (c *console) stop() {
	if c.process == nil {
		return
	}
	if err := c.end(syscall.SIGTERM); err != nil {
		c.t.Errorf("the console did not stop cleanly: %v", err)
	}
}

// kill ends the console as a crash would.
func (c *console) kill() { _ = c.end(syscall.SIGKILL) }

func (c *console) restart() {
	c.stop()
	c.start()
}
