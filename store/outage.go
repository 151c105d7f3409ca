package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"mcpconsole/internal/fault"
)

const (
	// Work that has taken probeAfter goes on only while the server answers a new
	// connection within probeLimit. That tells a slow query from a database that hangs.
	probeAfter = 500 * time.Millisecond
	probeLimit = 1500 * time.Millisecond
	// These end the wait on a connection that alone has gone silent, as after a failover.
	queryLimit   = 15 * time.Second
	callLogLimit = 5 * time.Second
)

// tooLarge is PostgreSQL's code for a key that does not fit in an index.
const tooLarge = "54000"

// tooManyConnections is its code for a full server, and for a role's or a database's CONNECTION LIMIT.
const tooManyConnections = "53300"

// otherSession has its codes for a prepared statement that is there twice or not at all.
var otherSession = []string{"42P05", "26000"}

// PoolerAdvice is for the failures that a pooler in another mode causes.
const PoolerAdvice = "If CONSOLE_DATABASE_URL leads to a pooler such as PgBouncer, put that in session mode."

// outageClasses begin its codes for a lost connection, a read-only server, a full disk, a lock, a shutdown
// and a failing system; signInClasses those for a refused sign-in and a missing database.
var outageClasses, signInClasses = []string{"08", "25", "53", "55", "57", "58"}, []string{"28", "3D"}

const unreachable = "The database cannot be reached."

var errSilent = fault.New(fault.Unavailable, "The database does not answer. The console carries on by itself once it does.")

type unhurriedKey struct{}

// unhurried marks work that takes as long as the data is large, and may wait for a lock.
func unhurried(ctx context.Context) context.Context {
	return context.WithValue(ctx, unhurriedKey{}, true)
}

func isUnhurried(ctx context.Context) bool { return ctx.Value(unhurriedKey{}) != nil }

// attempt is around every use of the database. It gives up when the database is away, and says so.
func (s *Store) attempt(ctx context.Context, work func(context.Context) error) error {
	if s.Shared() {
		var done func()
		ctx, done = s.watch(ctx, queryLimit)
		defer done()
	}
	return explain(ctx, work(ctx))
}

// watch returns a context that ends with errSilent when PostgreSQL stops answering.
func (s *Store) watch(ctx context.Context, limit time.Duration) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	start := time.Now()
	timer := time.AfterFunc(probeAfter, func() {
		for s.answers() && (isUnhurried(ctx) || time.Since(start) < limit) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(probeAfter):
			}
		}
		cancel(errSilent)
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// answers counts a refusal, such as of one connection too many, as an answer.
func (s *Store) answers() bool {
	_, err, _ := s.probing.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
		defer cancel()
		conn, err := pgconn.ConnectConfig(ctx, s.postgres.Config.Copy())
		if err == nil {
			// The server hangs up once it has stopped counting the connection, which the next must not overlap.
			if conn.Frontend().Send(&pgproto3.Terminate{}); conn.Frontend().Flush() == nil {
				_, _ = conn.ReceiveMessage(ctx)
			}
			_ = conn.Close(ctx)
		}
		return nil, err
	})
	return err == nil || is[*pgconn.PgError](err)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// explain turns the errors that lie with the database, and not with a query, into fault.Unavailable.
func explain(ctx context.Context, err error) error {
	switch {
	case err == nil || is[*fault.Error](err):
		return err
	case errors.Is(context.Cause(ctx), errSilent):
		return errSilent
	case ctx.Err() != nil:
		return err
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		switch refusal.Code() & 0xff {
		case sqlitecode.SQLITE_FULL:
			return fault.New(fault.Unavailable, "The disk that holds the database is full. Free some space, and the console carries on: %w", err)
		case sqlitecode.SQLITE_IOERR, sqlitecode.SQLITE_CANTOPEN, sqlitecode.SQLITE_READONLY:
			return fault.New(fault.Unavailable, "The database file cannot be used. Check that its disk is not full or read-only: %w", err)
		case sqlitecode.SQLITE_BUSY:
			return fault.New(fault.Unavailable, "Another program has locked the database: %w", err)
		}
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		class := refusal.Code[:min(2, len(refusal.Code))]
		if refusal.Code == tooLarge {
			return fault.New(fault.Limit, "A name is too long for the database, which takes about 2,500 bytes.")
		}
		if refusal.Code == tooManyConnections {
			return fault.Outage(refusal, fmt.Sprintf("The database has too many connections. Each replica needs up to %d: raise max_connections, or the CONNECTION LIMIT of its role or database.", maxConnections))
		}
		if slices.Contains(signInClasses, class) {
			return fault.Outage(refusal, "The database refuses the console's user, password or database name.")
		}
		if slices.Contains(otherSession, refusal.Code) {
			return fault.New(fault.Unavailable, "The database has mixed up the console's connections (%w). %s", refusal, PoolerAdvice)
		}
		if slices.Contains(outageClasses, class) {
			return fault.New(fault.Unavailable, "The database is not available: %w", refusal)
		}
		return err
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fault.Outage(cause, unreachable)
	}
	if is[*pgconn.ConnectError](err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) {
		return fault.Outage(err, unreachable)
	}
	return err
}
