//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"mcpconsole/store/storetest"
)

// database is a PostgreSQL database as its administrator sees it. The console gets a role of its own.
type database struct {
	t *testing.T
	// url is the administrator's, and roleURL the console's.
	url, role, roleURL string
	conn               *pgx.Conn
}

// newDatabase gives the console's role a CONNECTION LIMIT, of which -1 is none.
func newDatabase(t *testing.T, connections int) *database {
	d := &database{t: t, url: storetest.URL(t)}
	d.conn = d.connect()
	address, err := url.Parse(d.url)
	must(t, err)
	d.role = address.Path[1:]
	d.exec(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'for-tests' CONNECTION LIMIT %[2]d; ALTER DATABASE %[1]s OWNER TO %[1]s`, d.role, connections))
	address.User = url.UserPassword(d.role, "for-tests")
	d.roleURL = address.String()
	return d
}

func (d *database) connect() *pgx.Conn {
	conn, err := pgx.Connect(d.t.Context(), d.url)
	must(d.t, err)
	d.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (d *database) exec(script string) {
	d.t.Helper()
	_, err := d.conn.Exec(d.t.Context(), script)
	must(d.t, err)
}

func (d *database) number(query string) (n int) {
	d.t.Helper()
	must(d.t, d.conn.QueryRow(d.t.Context(), query).Scan(&n))
	return n
}

// moveAway delays all that the console sends to the database, as distance does, so that its work overlaps on any machine.
func (d *database) moveAway(delay time.Duration) {
	address, err := url.Parse(d.roleURL)
	must(d.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(d.t, err)
	d.t.Cleanup(func() { _ = listener.Close() })
	relay := func(console net.Conn, to string) {
		defer console.Close()
		server, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		go func() {
			defer server.Close()
			_, _ = io.Copy(delayed{server, delay}, console)
		}()
		_, _ = io.Copy(console, server)
	}
	go func(to string) {
		for console, err := listener.Accept(); err == nil; console, err = listener.Accept() {
			go relay(console, to)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	d.roleURL = address.String()
}

type delayed struct {
	to    io.Writer
	delay time.Duration
}

func (d delayed) Write(data []byte) (int, error) {
	time.Sleep(d.delay)
	return d.to.Write(data)
}

func (d *database) startConsole(document any) *console {
	return startConsole(d.t, document, "CONSOLE_DATABASE_URL="+d.roleURL, "CONSOLE_SECRET_KEY="+storetest.Key)
}

// tableLock is a lock that another program holds.
type tableLock struct {
	*database
	table  string
	holder *pgx.Conn
}

func (d *database) lock(table, mode string) tableLock {
	l := tableLock{d, table, d.connect()}
	_, err := l.holder.Exec(d.t.Context(), "BEGIN; LOCK TABLE "+table+" IN "+mode+" MODE")
	must(d.t, err)
	return l
}

// awaitWaiter returns when the first of those who wait for the lock began to.
func (l tableLock) awaitWaiter() time.Time {
	l.t.Helper()
	var since time.Time
	eventually(l.t, func() error {
		return l.conn.QueryRow(l.t.Context(), `SELECT min(waitstart) FROM pg_locks JOIN pg_database ON database = oid
			WHERE datname = current_database() AND relation = $1::text::regclass AND NOT granted`, l.table).Scan(&since)
	})
	return since
}

// releaseAt has the server itself let go at a time, however busy the test's own process is.
func (l tableLock) releaseAt(at time.Time) {
	l.t.Helper()
	_, err := l.holder.Exec(l.t.Context(), "SELECT pg_sleep_until('"+at.Format(time.RFC3339Nano)+"'); COMMIT")
	must(l.t, err)
	must(l.t, l.holder.Close(l.t.Context()))
}

// ask calls the API as the admin in the background. The channel gets the status and the body.
func (c *console) ask(method, route string, body any) <-chan string {
	done := make(chan string, 1)
	go func() {
		defer close(done)
		status, text := c.apiAs(c.adminToken(), method, route, body)
		done <- fmt.Sprintf("HTTP %d %s", status, text)
	}()
	return done
}
