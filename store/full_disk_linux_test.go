package store

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcpconsole/internal/fault"
)

// smallDisk returns a folder with room for a few megabytes, and a function that makes more room.
// Where nothing may be mounted, a limit on the size of this process's files stands in.
func smallDisk(t *testing.T) (home string, makeRoom func()) {
	home = t.TempDir()
	if syscall.Mount("tmpfs", home, "tmpfs", 0, "size=4m") == nil {
		t.Cleanup(func() { check(t, syscall.Unmount(home, 0)) })
		ballast := filepath.Join(home, "ballast")
		check(t, os.WriteFile(ballast, make([]byte, 2<<20), 0o600))
		return home, func() { check(t, os.Remove(ballast)) }
	}
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: usual.Max}))
	makeRoom = func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	t.Cleanup(makeRoom)
	return home, makeRoom
}

func TestFullDiskIsNamedAndCorruptsNothing(t *testing.T) {
	home, makeRoom := smallDisk(t)
	s, ctx := openForTest(t, Options{Home: home}), t.Context()
	untilFull := func(write func(name string) error) (written int) {
		for ; written < 1000; written++ {
			if err := write(strconv.Itoa(written)); fault.Is(err, fault.Unavailable) && strings.Contains(err.Error(), "full") {
				t.Log(err)
				return written
			} else if err != nil {
				t.Fatal(err)
			}
		}
		t.Fatal("the disk never filled")
		return written
	}
	secrets := untilFull(func(name string) error {
		return s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: name, Value: make([]byte, 50_000)})
	})
	calls := untilFull(func(string) error { return s.LogCall(&Call{Name: "tool", Result: strings.Repeat("x", 9000)}) })
	if s.CallLogWritable() == nil {
		t.Error("calls may run with no room for their rows")
	}
	if kept, err := s.AllSealed(ctx, KindSecret); err != nil || len(kept) != secrets || secrets == 0 {
		t.Fatalf("%d of %d secrets can be read on the full disk: %v", len(kept), secrets, err)
	}
	check(t, s.Backup(ctx, io.Discard, nil))
	makeRoom()
	check(t, s.CallLogWritable(), s.PutSealed(ctx, Sealed{Kind: KindSecret, Name: "after"}), s.Close())

	s = openForTest(t, Options{Home: home})
	verdict, err := readOne(ctx, s, scalar[string], `PRAGMA integrity_check`)
	kept, keptErr := s.AllSealed(ctx, KindSecret)
	if check(t, err, keptErr); verdict != "ok" || len(kept) != secrets+1 {
		t.Fatalf("%s; %d secrets, want %d", verdict, len(kept), secrets+1)
	}
	mustCount(t, s, calls+1)
}
