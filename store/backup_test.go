package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store/storetest"
)

func sqliteOptions(t *testing.T) Options { return Options{Home: t.TempDir(), Key: storetest.Key} }

var databases = map[string]func(*testing.T) Options{"sqlite": sqliteOptions, "postgres": postgresOptions}

// filled returns a store with enough in it for a backup of several frames.
func filled(t *testing.T, o Options) *Store {
	s, ctx := openForTest(t, o), t.Context()
	check(t, s.AddUser(ctx, User{ID: "u", Name: "user", Disabled: true}), s.AddChat(ctx, Session{ID: "s", OwnerID: "u"}),
		s.AddGrant(ctx, Grant{ID: "without a session", UserID: "u"}), s.AddRevision(ctx, []byte("{ /* the document */ }"), "a", "n"))
	for i, text := range awkward {
		check(t, s.PutChatMessages(ctx, "s", []ChatMessage{{i, text}}), s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: text, Value: make([]byte, 20_000)}))
	}
	var calls []*Call
	for i := range int64(6000) {
		calls = append(calls, &Call{ID: micros(time.Now().Add(-time.Hour)) + i*1000, DurationUs: 1<<42 + i, Name: "tool"})
	}
	check(t, s.submitCalls(calls...), s.SumCalls(ctx))
	return s
}

func backupOf(t *testing.T, s *Store) []byte {
	var file bytes.Buffer
	check(t, s.Backup(t.Context(), &file, nil))
	return file.Bytes()
}

// contents returns every row of every table, sorted.
func contents(t *testing.T, s *Store) (all []string) {
	tables, err := tablesAt(t.Context(), len(migrations()))
	check(t, err)
	for _, table := range tables {
		rows, err := readAll(t.Context(), s, func(row *[]any) []any {
			*row = make([]any, len(table.columns))
			into := make([]any, len(*row))
			for i := range into {
				into[i] = &(*row)[i]
			}
			return into
		}, `SELECT * FROM `+table.name)
		check(t, err)
		for _, row := range rows { // SQLite has numbers for booleans
			all = append(all, table.name+strings.NewReplacer("true", "1", "false", "0").Replace(fmt.Sprintf("%#v", row)))
		}
	}
	slices.Sort(all)
	return all
}

func TestBackupMovesBetweenTheDatabasesUnchanged(t *testing.T) {
	s := filled(t, sqliteOptions(t))
	want := contents(t, s)
	for _, o := range []Options{postgresOptions(t), sqliteOptions(t)} {
		done, err := Restore(t.Context(), o, bytes.NewReader(backupOf(t, s)), false)
		check(t, err)
		if s = openForTest(t, o); !reflect.DeepEqual(contents(t, s), want) || done.Rows != len(want) {
			t.Fatalf("%d of %d rows were restored, or some differ", done.Rows, len(want))
		}
		mustCount(t, s, 6000)
		if text, err := os.ReadFile(filepath.Join(o.Home, documentFile)); !s.Shared() && string(text) != "{ /* the document */ }" {
			t.Fatal(string(text), err)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestBackupIsOfOneMomentAndHoldsNothingUp(t *testing.T) {
	for name, options := range databases {
		t.Run(name, func(t *testing.T) {
			s, ctx := filled(t, options(t)), t.Context()
			want := contents(t, s)
			var file bytes.Buffer
			check(t, s.Backup(ctx, writerFunc(func(data []byte) (int, error) {
				id := strconv.Itoa(file.Len())
				check(t, s.AddChat(ctx, Session{ID: id, OwnerID: "u"}), s.LogCall(&Call{}), s.AddEvent(ctx, id, id))
				if err := s.Backup(ctx, io.Discard, nil); !fault.Is(err, fault.Conflict) {
					t.Error("a second backup:", err)
				}
				return file.Write(data)
			}), nil))
			o := sqliteOptions(t)
			_, err := Restore(ctx, o, &file, false)
			if check(t, err); !reflect.DeepEqual(contents(t, openForTest(t, o)), want) {
				t.Fatal("the backup holds later writes")
			}
		})
	}
}

func TestRefusedRestoreNamesItsCauseAndChangesNothing(t *testing.T) {
	source := filled(t, sqliteOptions(t))
	good := backupOf(t, source)
	flipped := bytes.Clone(good)
	flipped[len(good)-50] ^= 1
	var newer bytes.Buffer
	tx, err := source.db.Begin()
	check(t, err, source.writeBackup(t.Context(), tx, &newer, backupHead{Schema: len(migrations()) + 1}, nil), tx.Rollback())
	const firstFrameEnd = len(backupName) + 2 + 4 + 26 + 28
	bad := []struct {
		file  []byte
		cause error
	}{
		{nil, errNotABackup}, {[]byte("SQLite format 3\x00"), errNotABackup}, {make([]byte, 1e5), errNotABackup},
		{good[:len(backupName)+1], errCutShort}, {good[:40], errCutShort}, {good[:firstFrameEnd], errCutShort},
		{good[:firstFrameEnd+4+frameBytes+28], errCutShort}, {good[:len(good)/2], errCutShort}, {good[:len(good)-1], errCutShort},
		{flipped, errDamaged}, {slices.Concat(good, good), errDamaged}, {bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")), errDamaged},
		{slices.Concat(good[:firstFrameEnd], backupOf(t, source)[firstFrameEnd:]), errDamaged},
		{[]byte(backupName + "2\n"), errNewer}, {newer.Bytes(), errNewer},
	}
	for name, options := range databases {
		t.Run(name, func(t *testing.T) {
			o, ctx := options(t), t.Context()
			s := openForTest(t, o)
			check(t, s.AddEvent(ctx, "admin", "was here first"))
			want := contents(t, s)
			if s.Shared() {
				if _, err := Restore(ctx, o, bytes.NewReader(good), true); !strings.Contains(fmt.Sprint(err), "Stop every replica") {
					t.Error(err)
				}
			}
			check(t, s.Close())
			for i, b := range bad {
				if _, err := Restore(ctx, o, bytes.NewReader(b.file), true); !errors.Is(err, b.cause) {
					t.Errorf("file %d: %v, want: %v", i, err, b.cause)
				}
			}
			if _, err := Restore(ctx, o, bytes.NewReader(good), false); !strings.Contains(fmt.Sprint(err), "--overwrite") {
				t.Error(err)
			}
			wrong := o
			wrong.Key = strings.Repeat("ab", 32)
			if _, err := Restore(ctx, wrong, bytes.NewReader(good), true); !strings.Contains(fmt.Sprint(err), "is not the key") {
				t.Error(err)
			}
			if s = openForTest(t, o); !reflect.DeepEqual(contents(t, s), want) {
				t.Fatal("a refused restore changed the database")
			}
			check(t, s.Close())
			_, err := Restore(ctx, o, bytes.NewReader(good), true)
			if check(t, err); !reflect.DeepEqual(contents(t, openForTest(t, o)), contents(t, source)) {
				t.Fatal("the backup did not take the old data's place")
			}
		})
	}
}

func TestRestoreSparesAnotherProgramsTables(t *testing.T) {
	o, ctx := postgresOptions(t), t.Context()
	s := filled(t, o)
	check(t, s.write(ctx, stmt(`CREATE TABLE invoices AS SELECT 7 AS total`)))
	file := backupOf(t, s)
	check(t, s.Close())
	_, err := Restore(ctx, o, bytes.NewReader(file), true)
	total, readErr := readOne(ctx, openForTest(t, o), scalar[int], `SELECT total FROM invoices`)
	if check(t, err, readErr); total != 7 {
		t.Fatal(total)
	}
}
