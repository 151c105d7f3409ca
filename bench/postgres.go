package main

import (
	"database/sql"
	"errors"
	"fmt"

	_ "github.com/jackc/pgx/v5/stdlib" // to ask what the log takes

	"mcpconsole/store/storetest"
)

// comparePostgres sets a console on PostgreSQL, which syncs each commit, beside one on SQLite.
func comparePostgres(s *settings) error {
	return s.each("PostgreSQL", func(l *lab) error {
		url, pid, remove, err := storetest.Durable()
		if errors.Is(err, storetest.ErrNotInstalled) {
			fmt.Println("not measured:", err)
			return nil
		} else if err != nil {
			return err
		}
		l.cleanups = append(l.cleanups, func() { _ = remove() })
		entry, _ := l.upstreamEntry(false, 2)
		document := withServers(object{"up": entry})
		shared, err := l.startConsole(document, func(c *console) {
			c.beside, c.env = companion{"the database", pid, true}, []string{"CONSOLE_DATABASE_URL=" + url, "CONSOLE_SECRET_KEY=" + storetest.Key}
		})
		if err != nil {
			return err
		}
		alone, err := l.startConsole(document, func(c *console) { c.name = "SQLite" })
		if err != nil {
			return err
		}
		db, err := sql.Open("pgx", url)
		if err != nil {
			return err
		}
		defer db.Close()
		var start string
		var calls, table, log float64
		return inTurn(
			func() error { return db.QueryRow(`SELECT pg_current_wal_lsn()::text`).Scan(&start) },
			func() error { return l.compare("PostgreSQL, 32 clients", small, &shared.side, &alone.side) },
			func() error {
				return db.QueryRow(`SELECT count(*), pg_total_relation_size('calls'), (pg_current_wal_lsn() - $1::pg_lsn)::float8 FROM calls`, start).Scan(&calls, &table, &log)
			},
			func() error {
				fmt.Printf("%-32s %.0f bytes a call in the table and its indexes, and %.0f of write-ahead log, over %.0f calls\n", "PostgreSQL, 32 clients", table/calls, log/calls, calls)
				return l.compare("PostgreSQL, one client", work{clients: 1}, &shared.side, &alone.side)
			})
	})
}
