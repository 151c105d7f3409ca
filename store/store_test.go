package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpconsole/store/storetest"
)

// chosenOptions are for a new database of the kind that the tests run on.
func chosenOptions(t testing.TB) Options {
	url, key := storetest.Chosen(t)
	return Options{Home: t.TempDir(), Key: key, DatabaseURL: url}
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func openForTest(t testing.TB, o Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestSealedValuesAreEncryptedAndBoundToTheirRow(t *testing.T) {
	home := filepath.Join(t.TempDir(), "odd ?#% name")
	if err := os.Mkdir(home, 0o700); err != nil {
		t.Fatal(err)
	}
	s, ctx := openForTest(t, Options{Home: home}), t.Context()
	if err := s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: "a", Value: []byte("value-of-a")}, Sealed{Kind: KindSecret, Name: "b"}); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Sealed(ctx, KindSecret, "a"); err != nil || string(got.Value) != "value-of-a" {
		t.Fatal(got, err)
	}
	if journal, err := os.ReadFile(filepath.Join(home, "console.db-wal")); err != nil || bytes.Contains(journal, []byte("value-of-a")) {
		t.Fatal("the value is stored in the clear, or elsewhere:", err)
	}
	if err := s.write(ctx, stmt(`UPDATE sealed SET value = (SELECT value FROM sealed WHERE name = 'a')`)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Sealed(ctx, KindSecret, "b"); err == nil {
		t.Fatal("one row's ciphertext opened as another's")
	}
}

func TestForgetServerSparesSecretsUsedElsewhere(t *testing.T) {
	s, ctx := openForTest(t, chosenOptions(t)), t.Context()
	err := s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: "own", Server: "m"}, Sealed{Kind: KindSecret, Name: "lent", Server: "m"}, Sealed{Kind: KindSecret, Name: "other", Server: "n"})
	if err := errors.Join(err, s.ForgetServer(ctx, "m", []string{"lent"})); err != nil {
		t.Fatal(err)
	}
	if left, err := s.AllSealed(ctx, KindSecret); err != nil || len(left) != 2 || left[0].Name != "lent" || left[1].Name != "other" {
		t.Fatal(left, err)
	}
}

func TestLoggedCallHasCommitted(t *testing.T) {
	s := openForTest(t, chosenOptions(t))
	var callers sync.WaitGroup
	for i := range 64 {
		callers.Go(func() {
			name := strings.Repeat("%", i+1) + "."
			err := s.LogCall(&Call{Name: "." + name, Outcome: OK})
			if found, countErr := s.CountCalls(t.Context(), CallFilter{Search: "." + name}); errors.Join(err, countErr) != nil || found != 1 {
				t.Errorf("%d rows for call %d: %v %v", found, i, err, countErr)
			}
		})
	}
	callers.Wait()
}

func TestDatabaseOfANewerConsoleIsRefused(t *testing.T) {
	o := chosenOptions(t)
	if err := openForTest(t, o).write(t.Context(), stmt(`INSERT INTO schema_versions VALUES (9999)`)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "newer console") {
		t.Fatal(err)
	}
}

func TestRotationLeavesNoOldCiphertext(t *testing.T) {
	home := t.TempDir()
	s, ctx := openForTest(t, Options{Home: home}), t.Context()
	var old [][]byte
	for _, name := range []string{"kept", "deleted"} {
		err := s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: name, Value: make([]byte, 20000)})
		sealed, readErr := readOne(ctx, s, scalar[[]byte], `SELECT value FROM sealed WHERE name = $1`, name)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		old = append(old, sealed[:32], sealed[9000:9032], sealed[len(sealed)-32:])
	}
	if err := errors.Join(s.DeleteSealed(ctx, KindSecret, "deleted"), s.RotateKey(ctx, "")); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{"console.db", "console.db-wal"} {
		content, err := os.ReadFile(filepath.Join(home, file))
		if err != nil || slices.ContainsFunc(old, func(part []byte) bool { return bytes.Contains(content, part) }) {
			t.Errorf("%s holds what the old key opens: %v", file, err)
		}
	}
}

func TestRotationSaysWhenAReaderKeepsOldCiphertext(t *testing.T) {
	s, ctx := openForTest(t, Options{Home: t.TempDir()}), t.Context()
	rows, err := s.db.QueryContext(ctx, `SELECT name FROM sealed`)
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	if err := s.RotateKey(ctx, ""); err == nil || !strings.Contains(err.Error(), "Rotate the key again") {
		t.Errorf("with a reader, got %v", err)
	}
	if err := errors.Join(rows.Err(), rows.Close(), s.RotateKey(ctx, "")); err != nil {
		t.Fatal(err)
	}
}

func TestTheJournalShrinksAgain(t *testing.T) {
	home := t.TempDir()
	s := openForTest(t, Options{Home: home})
	for _, size := range []int{2 * keptJournalBytes, 1, 1} {
		check(t, s.PutSealed(t.Context(), Sealed{Kind: KindSecret, Name: rand.Text(), Value: make([]byte, size)}))
	}
	journal, err := os.Stat(filepath.Join(home, "console.db-wal"))
	if check(t, err); journal.Size() > keptJournalBytes {
		t.Fatalf("the journal keeps %d bytes", journal.Size())
	}
}
