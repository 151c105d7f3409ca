package store

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	"mcpconsole/store/storetest"
)

func postgresOptions(t *testing.T) Options {
	return Options{Home: t.TempDir(), Key: storetest.Key, DatabaseURL: storetest.URL(t)}
}

func TestReplicasStartTogether(t *testing.T) {
	o := postgresOptions(t)
	var replicas sync.WaitGroup
	keys := make([][]byte, 6)
	for i := range keys {
		replicas.Go(func() {
			s, err := Open(t.Context(), o)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			keys[i] = s.DeriveKey("cookies")
		})
	}
	replicas.Wait()
	for _, key := range keys {
		if !bytes.Equal(key, keys[0]) {
			t.Fatal("the replicas have different seeds")
		}
	}
	for key, want := range map[string]string{"": "needs CONSOLE_SECRET_KEY", strings.Repeat("ab", 32): "is not the key", "short": "32 bytes"} {
		o.Key = key
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("key %q: %v", key, err)
		}
	}
}

func TestRefusedStartLeavesTheDatabaseEmpty(t *testing.T) {
	o := postgresOptions(t)
	o.Key = "short"
	if _, err := Open(t.Context(), o); err == nil {
		t.Fatal("the key was taken")
	}
	s, err := connect(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if tables, err := readOne(t.Context(), s, scalar[int], `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()`); err != nil || tables != 0 {
		t.Fatalf("%d tables, which a restore would refuse to replace: %v", tables, err)
	}
}

func TestErrorsDoNotShowTheDatabasePassword(t *testing.T) {
	o := postgresOptions(t)
	_, place, _ := strings.Cut(o.DatabaseURL, "@")
	for _, url := range []string{
		"postgres://console:hunter2@" + place,
		"postgres://console:hunter2%zz@" + place,
		"postgres://console:1/hunter2@" + place,
		"postgres://console:1?hunter2@" + place,
		"postgres://console:#hunter2@" + place,
		"postgres://console:a@hunter2@" + place,
		"postgres://console:hunter2@" + place + "&connect_timeout=never",
		"postgres://console@" + place + "&password=hunter2",
		"mysql://console:hunter2@" + place,
		"console:hunter2@" + place,
	} {
		o.DatabaseURL = url
		if _, err := Open(t.Context(), o); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "CONSOLE_DATABASE_URL") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAMissingCAFileIsNamed(t *testing.T) {
	_, err := parseDatabaseURL("postgres://console:hunter2@127.0.0.1/console?sslmode=verify-full&sslrootcert=no-such-ca.pem")
	if err == nil || !strings.Contains(err.Error(), "no-such-ca.pem") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAServersDefaultsDoNotUndoWhatIsPromised(t *testing.T) {
	o, ctx := postgresOptions(t), t.Context()
	o.DatabaseURL += "&synchronous_commit=off&idle_session_timeout=1h"
	s := openForTest(t, o)
	if sync, err := readOne(ctx, s, scalar[string], `SHOW synchronous_commit`); err != nil || sync != "on" {
		t.Fatal("a write does not wait for the disk:", sync, err)
	}
	channel, err := s.OpenChannel(ctx)
	check(t, err)
	defer channel.Close()
	listener, err := channel.Listen(ctx, "id", Unlisted)
	check(t, err)
	defer listener.Close()
	var limit string
	if check(t, listener.conn.QueryRow(ctx, `SHOW idle_session_timeout`).Scan(&limit)); limit != "0" {
		t.Fatal("the server would end a listener after", limit)
	}
}
