package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// sweeperScript waits on a pipe from the test process, which closes however that ends.
const sweeperScript = `trap '' INT TERM HUP; read _
kill -CONT $(cat frozen); "$0/pg_ctl" stop -D data -m immediate; rm -rf "$1"`

// Cluster is a PostgreSQL server of a test's own.
type Cluster struct {
	dir, password string
	port          int
	// durable leaves fsync on, which tests have no use for.
	durable  bool
	sweeper  *exec.Cmd
	lifeline io.Closer
}

// NewCluster starts a server, which is removed after the test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	needPostgres(t)
	c, err := newCluster(false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, c.remove()) })
	return c
}

// Durable starts a server with PostgreSQL's default durability, for a benchmark.
// It returns an empty database, the server's process, and what removes them.
func Durable() (url string, pid int, remove func() error, err error) {
	if programs() == "" {
		return "", 0, nil, ErrNotInstalled
	}
	c, err := newCluster(true)
	if err != nil {
		return "", 0, nil, err
	}
	text, err := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &pid)
	}
	return c.url("postgres"), pid, c.remove, err
}

func (c *Cluster) remove() error { return errors.Join(c.lifeline.Close(), c.sweeper.Wait()) }

// URL returns a new, empty database.
func (c *Cluster) URL(t testing.TB) string {
	t.Helper()
	return c.url(c.create(t))
}

// Stop ends every connection and the server. What was committed stays.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	check(t, c.run(`"$0/pg_ctl" stop -D data -m fast`))
}

// Start starts a stopped server on the port that it had.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	check(t, c.start())
}

// Freeze makes the server hang: its connections stay open, and nothing answers until Thaw.
func (c *Cluster) Freeze(t testing.TB) {
	t.Helper()
	check(t, c.run(`server=$(head -n 1 data/postmaster.pid); echo $server >frozen; kill -STOP $server &&
		ps -A -o pid= -o ppid= | awk -v server=$server '$2 == server { print $1 }' >>frozen && kill -STOP $(cat frozen)`))
}

// Thaw ends a Freeze.
func (c *Cluster) Thaw(t testing.TB) {
	t.Helper()
	check(t, c.run(`kill -CONT $(cat frozen); rm frozen`))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// programs returns the folder of PostgreSQL's programs, or "".
func programs() string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	return ""
}

// ErrNotInstalled says that there is no PostgreSQL to start.
var ErrNotInstalled = errors.New("PostgreSQL is not installed; scripts/test-setup installs it")

func needPostgres(t testing.TB) {
	t.Helper()
	if programs() == "" && os.Getenv("CI") == "true" {
		t.Fatal(ErrNotInstalled)
	} else if programs() == "" {
		t.Skip(ErrNotInstalled)
	}
}

func newCluster(durable bool) (_ *Cluster, err error) {
	c := &Cluster{password: rand.Text(), durable: durable}
	// Not in TMPDIR, which the postgres user may be unable to enter.
	made, err := c.shell(`mktemp -d /tmp/console-postgres.XXXXXX`).Output()
	if err != nil {
		return nil, fmt.Errorf("make a folder for PostgreSQL: %w", err)
	}
	c.dir = strings.TrimSpace(string(made))
	c.sweeper = c.shell(sweeperScript)
	if setsid, err := exec.LookPath("setsid"); err == nil { // to outlive a kill of the tests' process group
		c.sweeper.Path, c.sweeper.Args = setsid, append([]string{setsid}, c.sweeper.Args...)
	}
	if c.lifeline, err = c.sweeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := c.sweeper.Start(); err != nil {
		return nil, err
	}
	if err := c.run(`echo ` + c.password + ` >password && "$0/initdb" -D data -U console --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync`); err != nil {
		return nil, err
	}
	for range 3 { // another process may take the port first
		if c.port, err = freePort(); err == nil {
			err = c.start()
		}
		if err == nil {
			break
		}
	}
	return c, err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (c *Cluster) start() error {
	return c.run(fmt.Sprintf(`"$0/pg_ctl" start -D data -l log -o "-p %d -h 127.0.0.1 -k '' -c fsync=%t -N 300" || { cat log; exit 1; }`, c.port, c.durable))
}

// shell runs a script in the cluster's folder, which is $1, with the programs' folder as $0.
// PostgreSQL refuses to run as root.
func (c *Cluster) shell(script string) *exec.Cmd {
	args := []string{"sh", "-c", script, programs(), c.dir}
	if os.Getuid() == 0 {
		args = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = c.dir
	return cmd
}

func (c *Cluster) run(script string) error {
	if output, err := c.shell(script).CombinedOutput(); err != nil {
		return fmt.Errorf("PostgreSQL for tests: %w\n%s", err, output)
	}
	return nil
}

func (c *Cluster) url(database string) string {
	return fmt.Sprintf("postgres://console:%s@127.0.0.1:%d/%s?sslmode=disable", c.password, c.port, database)
}

func (c *Cluster) create(t testing.TB) (name string) {
	t.Helper()
	name = "test_" + strings.ToLower(rand.Text())
	c.exec(t, "CREATE DATABASE "+name)
	return name
}

func (c *Cluster) exec(t testing.TB, statement string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.url("postgres"))
	check(t, err)
	_, err = conn.Exec(ctx, statement)
	check(t, errors.Join(err, conn.Close(ctx)))
}
