package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// sessionSettings keep a lock from holding this replica for long, and a frozen
// replica from holding the write lock. No query here is worth compiling. A commit
// waits for the disk whatever the server's default, and for standbys if that says so.
const sessionSettings = inUse + `SET default_transaction_isolation = 'read committed'; SET standard_conforming_strings = on;
	SET lock_timeout = '2s'; SET idle_in_transaction_session_timeout = '10s'; SET jit = off;
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';`

// inUse tells a restore that a console runs. The server would take two hours to notice a replica whose machine has gone.
const inUse = `SET client_encoding = 'UTF8'; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
	SELECT pg_advisory_lock_shared(` + useLock + `);`

// The keys of two advisory locks, which a console in another schema does not share. writeLock stands in
// for SQLite's single writer. Every connection has a share of useLock, so a restore can tell that a console runs.
const (
	writeLock = `1835233001, hashtext(current_schema())`
	useLock   = `1835233002, hashtext(current_schema())`
)

// A replica opens up to maxConnections: those of the pools for queries, for the Channel
// and for the call log, which has one, and one each to listen and to see whether the server answers.
const (
	maxConnections     = 14
	channelConnections = 4
	queryConnections   = maxConnections - channelConnections - 3
)

func (s *Store) connectPostgres(ctx context.Context, o Options) error {
	if o.Key == "" {
		return errors.New("CONSOLE_DATABASE_URL needs CONSOLE_SECRET_KEY, the same on every replica; `openssl rand -hex 32` makes one")
	}
	config, err := parseDatabaseURL(o.DatabaseURL)
	if err != nil {
		return err
	}
	s.postgres = config
	s.db = openPostgres(config, sessionSettings, queryConnections)
	s.db.SetConnMaxIdleTime(time.Minute) // where connections are scarce, a burst of queries must not keep them from the rest
	s.logDB = openPostgres(config, sessionSettings+`SET synchronous_commit = off`, 1)
	encoding, err := readOne(ctx, s, scalar[string], `SHOW server_encoding`)
	if err == nil && encoding != "UTF8" {
		err = fmt.Errorf("the database's encoding is %s, and the console needs UTF8", encoding)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("CONSOLE_DATABASE_URL: %w", err), s.Close())
	}
	return nil
}

// parseDatabaseURL keeps the password out of errors. The driver's own quote the
// URL, and an unescaped password would be taken in part for a host or a database.
func parseDatabaseURL(url string) (*pgx.ConnConfig, error) {
	url = strings.TrimSpace(url)
	scheme, rest, _ := strings.Cut(url, "://")
	afterHost := rest[strings.IndexAny(rest+"/", "/?#"):]
	if scheme != "postgres" && scheme != "postgresql" || strings.Contains(afterHost, "@") || strings.Count(rest, "@") > 1 {
		return nil, errors.New("CONSOLE_DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? # or % in a value percent-encoded")
	}
	config, err := pgx.ParseConfig(url)
	if unread, is := errors.AsType[*fs.PathError](err); is {
		return nil, fmt.Errorf("CONSOLE_DATABASE_URL names a file that cannot be read: %w", unread)
	} else if err != nil {
		return nil, errors.New("CONSOLE_DATABASE_URL cannot be read: check its port, its options and the files that they name, and percent-encode its password")
	}
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "mcp-console")
	return config, nil
}

func openPostgres(config *pgx.ConnConfig, settings string, connections int) *sql.DB {
	db := sql.OpenDB(escapingConnector{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	}))})
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// unhurriedSettings suit a transaction that waits its turn, or for a file to be read or written.
const unhurriedSettings = untimed + `SET LOCAL idle_in_transaction_session_timeout = '10min';`

// untimed lifts, for one transaction, the limits on time that this version of the server has. A role or a database may set them.
const untimed = `SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN ('lock_timeout', 'statement_timeout', 'transaction_timeout');`

func takeWriteLock(ctx context.Context, tx *sql.Tx) error {
	script := `SELECT pg_advisory_xact_lock(` + writeLock + `)`
	if isUnhurried(ctx) {
		script = unhurriedSettings + script
	}
	return execAll(ctx, tx, stmt(script))
}
