package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// Topic names stored data that replicas keep in memory.
type Topic string

// The topics. Sealed values have one for each kind, and servers one each.
const (
	TopicUsers    Topic = "users"
	TopicSessions Topic = "sessions"
	TopicGrants   Topic = "grants"
	TopicDocument Topic = "document"
	TopicNodes    Topic = "nodes"
	topicSealed   Topic = "sealed "
	topicServer   Topic = "server "
)

// Topic is heard when a value of this kind changes.
func (k SealedKind) Topic() Topic { return topicSealed + Topic(k) }

// ServerTopic is heard when a server's cached catalog or accepted definitions change.
func ServerTopic(name string) Topic { return topicServer + Topic(name) }

const changesAddress = "changes"

// announced lists the writes that every replica hears of. A trigger sends the
// notice in the write's own transaction, so no crash can come between the two.
// The value of column, if there is one, completes the topic.
var announced = []struct {
	table, update string
	topic         Topic
	column        string
}{
	{"users", "UPDATE", TopicUsers, ""},
	{"sessions", "UPDATE", TopicSessions, ""},
	{"switches", "UPDATE", TopicSessions, ""},
	{"grants", "UPDATE", TopicGrants, ""},
	{"revisions", "UPDATE", TopicDocument, ""},
	{"nodes", "UPDATE OF token_hash", TopicNodes, ""},
	{"sealed", "UPDATE", topicSealed, "kind"},
	{"servers", "UPDATE OF catalog, accepted", topicServer, "name"},
}

// installTriggers touches only the tables that lack theirs, as making one locks the table.
func (s *Store) installTriggers(ctx context.Context) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		present, err := scanAll(ctx, tx, scalar[string], `
			SELECT relname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid WHERE tgname = 'announce' AND pg_table_is_visible(tgrelid)`)
		var triggers []statement
		for _, a := range announced {
			if !slices.Contains(present, a.table) {
				triggers = append(triggers, stmt(fmt.Sprintf(
					`CREATE TRIGGER announce AFTER INSERT OR DELETE OR %s ON %s FOR EACH ROW EXECUTE FUNCTION announce('%s', '%s')`,
					a.update, a.table, a.topic, a.column)))
			}
		}
		if err != nil || len(triggers) == 0 {
			return err
		}
		return execAll(ctx, tx, slices.Insert(triggers, 0, stmt(announceFunction))...)
	})
}

const announceFunction = `
	CREATE OR REPLACE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_notify('console_' || left(md5(TG_TABLE_SCHEMA), 8) || '_` + changesAddress + `',
			TG_ARGV[0] || CASE TG_ARGV[1] WHEN '' THEN '' ELSE to_jsonb(coalesce(NEW, OLD)) ->> TG_ARGV[1] END);
		RETURN NULL;
	END $$`
