package cluster

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func received[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("gave up waiting for", what)
	}
	return value
}

// replica keeps one thing in memory: how many nodes are stored.
type replica struct {
	*Cluster
	nodes atomic.Int64
	// echo answers at once, and hang when its context ends. Both tell begun, and hang tells ended.
	echo, hang   Operation[string, string]
	begun, ended chan string
}

// unstarted makes a replica with a connection of its own to the database.
func unstarted(t *testing.T, database string) *replica {
	db := must(store.Open(t.Context(), store.Options{Home: t.TempDir(), Key: storetest.Key, DatabaseURL: database}))
	r := &replica{begun: make(chan string, 16), ended: make(chan string, 16)}
	r.Cluster = New(Options{Store: db, Logger: slog.New(slog.DiscardHandler), Name: "replica", Changed: func() {},
		Refresh: func(ctx context.Context, changed Changes) error {
			nodes, err := db.Nodes(ctx)
			if err == nil && changed.Has(store.TopicNodes) {
				r.nodes.Store(int64(len(nodes)))
			}
			return err
		}})
	r.echo = Handle(r.Cluster, "echo", func(_ context.Context, text string) (string, error) {
		r.begun <- text
		return text, nil
	})
	r.hang = Handle(r.Cluster, "hang", func(ctx context.Context, text string) (string, error) {
		r.begun <- text
		<-ctx.Done()
		r.ended <- text
		return "", ctx.Err()
	})
	t.Cleanup(func() {
		r.Close()
		_ = db.Close()
	})
	return r
}

// pair returns two replicas that know each other, and a connection to their database.
func pair(t *testing.T) (a, b *replica, db *pgx.Conn) {
	database := storetest.URL(t)
	a, b = unstarted(t, database), unstarted(t, database)
	for _, r := range []*replica{a, b} {
		must(0, r.Start(t.Context()))
	}
	eventually(t, "they have met", func() bool { return a.hasHeard(b) && b.hasHeard(a) })
	return a, b, connectTo(t, database)
}

func connectTo(t *testing.T, database string) *pgx.Conn {
	db := must(pgx.Connect(t.Context(), database))
	t.Cleanup(func() { _ = db.Close(context.Background()) })
	return db
}

func (r *replica) hasHeard(other *replica) bool {
	peers := r.Peers()
	return len(peers) == 1 && peers[0].ID == other.id && peers[0].Name != ""
}

// deafen has the database end the connection on which the replica listens.
func (r *replica) deafen(t *testing.T, db *pgx.Conn) {
	t.Helper()
	if must(db.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE strpos(application_name, $1) > 0`, r.id)).RowsAffected() != 1 {
		t.Fatal("the replica was not listening")
	}
}

// askHang returns once the other replica is at work.
func (r *replica) askHang(ctx context.Context, t *testing.T, other *replica) <-chan error {
	failed := make(chan error, 1)
	go func() {
		_, err := r.hang.Ask(ctx, other.id, "held")
		failed <- err
	}()
	received(t, "the request", other.begun)
	return failed
}
