package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"mcpconsole/internal/fault"
)

func openChannel(t *testing.T, s *Store) *Channel {
	channel, err := s.OpenChannel(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, channel.Close()) })
	return channel
}

func TestOtherDefaultsOfAServerBreakNoSearchOrBackup(t *testing.T) {
	o, ctx := postgresOptions(t), t.Context()
	o.DatabaseURL += "&standard_conforming_strings=off&statement_timeout=1h"
	s := openForTest(t, o)
	check(t, s.AddEvent(ctx, "admin", "100%"), s.AddEvent(ctx, "admin", "1000"))
	var found conditions
	s.contains(&found, "action", "0%")
	if count, err := readOne(ctx, s, scalar[int], `SELECT count(*) FROM events`+found.where(), found.args...); err != nil || count != 1 {
		t.Errorf("found %d: %v", count, err)
	}
	check(t, s.transact(unhurried(ctx), func(ctx context.Context, tx *sql.Tx) error {
		limits, err := scanOne(ctx, tx, scalar[string], `SELECT current_setting('statement_timeout') || current_setting('lock_timeout')`)
		if limits != "00" {
			t.Error("long work has the limits", limits)
		}
		return err
	}))
}

func TestAListenerAloneKeepsARestoreOut(t *testing.T) {
	o, ctx := postgresOptions(t), t.Context()
	s := openForTest(t, o)
	file := backupOf(t, s)
	listener, err := openChannel(t, s).Listen(ctx, "id", 1)
	check(t, err)
	defer listener.Close()
	// As idle_session_timeout does.
	_, err = listener.conn.Exec(ctx, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	check(t, err)
	if _, err := Restore(ctx, o, bytes.NewReader(file), true); !fault.Is(err, fault.Conflict) {
		t.Fatal("a restore under a running console:", err)
	}
}

func TestSlowWorkKeepsTheLock(t *testing.T) {
	s, ctx := openForTest(t, postgresOptions(t)), t.Context()
	channel := openChannel(t, s)
	channel.abandoned = 2 * time.Second
	_, unlock, err := channel.Lock(ctx, true)
	check(t, err)
	defer unlock()
	// The holder's row is there for as long as the lock is.
	for outlasted := false; !outlasted; time.Sleep(50 * time.Millisecond) {
		outlasted, err = readOne(ctx, s, scalar[bool], `
			SELECT now() - xact_start > '2.5 s' FROM pg_stat_activity JOIN pg_locks USING (pid)
			WHERE datname = current_database() AND locktype = 'advisory' AND mode = 'ExclusiveLock'`)
		check(t, err)
	}
}

func TestAWriteIsRefusedOnceItsLockIsLost(t *testing.T) {
	s, ctx := openForTest(t, postgresOptions(t)), t.Context()
	fence, unlock, err := openChannel(t, s).Lock(ctx, true)
	check(t, err)
	defer unlock()
	check(t, s.AddNode(fence(ctx), "held", "1"))
	_, err = readOne(ctx, s, scalar[bool], `SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity JOIN pg_locks USING (pid)
		WHERE datname = current_database() AND locktype = 'advisory' AND mode = 'ExclusiveLock'`)
	check(t, err, s.AddNode(ctx, "unrelated", "2"))
	refusal := s.AddNode(fence(ctx), "lost", "3")
	if nodes, err := s.Nodes(ctx); !errors.Is(refusal, errLockLost) || len(nodes) != 2 {
		t.Fatal(refusal, nodes, err)
	}
}

func TestAStatementOfAnotherSessionPointsToThePooler(t *testing.T) {
	err := openForTest(t, postgresOptions(t)).write(t.Context(), stmt(`PREPARE twice AS SELECT 1; PREPARE twice AS SELECT 1`))
	if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "session mode") {
		t.Fatal(err)
	}
}
