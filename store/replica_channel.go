package store

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// pieceBytes keeps a notification, in base64, under PostgreSQL's limit of 8,000 bytes.
	pieceBytes = 5700
	// abandonedLock is how long a replica that has stopped dead can keep the lock.
	abandonedLock = 15 * time.Second
)

// Channel joins the replicas that share a PostgreSQL database. All that they
// send, and the notice of each changed row, arrives everywhere in the order of commit.
type Channel struct {
	// db is apart from the store's pool, so that no slow query delays a message.
	db     *sql.DB
	config *pgx.ConnConfig
	// sealer hides and authenticates messages, as any role in the database may listen and notify.
	sealer sealer
	// scope tells this console from one in another schema of the same database.
	scope string
	lock  int32
	// abandoned is abandonedLock, but for tests.
	abandoned time.Duration
}

// OpenChannel needs a Shared store.
func (s *Store) OpenChannel(ctx context.Context) (_ *Channel, err error) {
	c := &Channel{config: s.postgres.Copy(), abandoned: abandonedLock}
	if c.sealer, err = newSealer(s.DeriveKey("replica messages")); err != nil {
		return nil, err
	}
	if c.scope, err = readOne(ctx, s, scalar[string], `SELECT 'console_' || left(md5(current_schema()), 8)`); err != nil {
		return nil, err
	}
	if err := s.installTriggers(ctx); err != nil {
		return nil, fmt.Errorf("prepare the database for replicas: %w", err)
	}
	c.lock, c.db = int32(crc32.ChecksumIEEE([]byte(c.scope))>>1), stdlib.OpenDB(*c.config, stdlib.OptionAfterConnect(learnProcess))
	c.db.SetMaxOpenConns(channelConnections)
	c.db.SetMaxIdleConns(channelConnections)
	return c, nil
}

// processKey is where a connection keeps the id of its server process, which a pooler's greeting does not give.
const processKey = "process"

func learnProcess(ctx context.Context, conn *pgx.Conn) error {
	var process uint32
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&process)
	conn.PgConn().CustomData()[processKey] = process
	return err
}

// messageLabel binds a message to its address and to the process that PostgreSQL
// names as its sender, so that a role which overhears one cannot have it acted on again.
func messageLabel(topic string, process uint32) string {
	return fmt.Sprint("message ", topic, " ", process)
}

// Close leaves listeners open.
func (c *Channel) Close() error { return c.db.Close() }

// Everyone is the address of all replicas, the sender included.
const Everyone = "all"

func (c *Channel) topic(address string) string { return c.scope + "_" + address }

// Send passes a message of any size to one replica, or to Everyone. It is not
// stored, so a replica that is not listening never gets it.
func (c *Channel) Send(ctx context.Context, to string, message []byte) error {
	pooled, err := c.db.Conn(ctx)
	if err != nil {
		return explain(ctx, err)
	}
	defer pooled.Close()
	return pooled.Raw(func(driverConn any) error {
		conn, topic := driverConn.(*stdlib.Conn).Conn(), c.topic(to)
		sealed := c.sealer.seal(messageLabel(topic, conn.PgConn().CustomData()[processKey].(uint32)), message)
		// One statement is one transaction, whose notifications arrive together.
		_, err := conn.Exec(ctx, `SELECT count(pg_notify($1, piece)) FROM unnest($2::text[]) AS piece`, topic, piecesOf(sealed))
		return err
	})
}

// piecesOf numbers the pieces, which also keeps PostgreSQL from dropping one that equals another.
func piecesOf(sealed []byte) []string {
	chunks := slices.Collect(slices.Chunk(sealed, pieceBytes))
	pieces := make([]string, len(chunks))
	for i, chunk := range chunks {
		pieces[i] = fmt.Sprintf("%d %d %s", i, len(chunks), base64.StdEncoding.EncodeToString(chunk))
	}
	return pieces
}

// Listeners returns, by id, the highest number that each connected replica is listed with.
func (c *Channel) Listeners(ctx context.Context) (map[string]int, error) {
	names, err := scanAll(ctx, c.db, scalar[string], `
		SELECT substr(application_name, length($1) + 1) FROM pg_stat_activity
		WHERE datname = current_database() AND starts_with(application_name, $1)`, c.topic(""))
	numbers := map[string]int{}
	for _, name := range names {
		id, digits, _ := strings.Cut(name, " ")
		if number, _ := strconv.Atoi(digits); number > numbers[id] {
			numbers[id] = number
		}
	}
	return numbers, explain(ctx, err)
}
