package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitOfASlowQuery(t *testing.T) {
	s := openForTest(t, postgresOptions(t))
	synctest.Test(t, func(t *testing.T) {
		for takes, want := range map[time.Duration]error{15*time.Second - time.Millisecond: nil, 15*time.Second + time.Millisecond: errSilent} {
			if err := s.attempt(t.Context(), func(ctx context.Context) error { time.Sleep(takes); return ctx.Err() }); !errors.Is(err, want) {
				t.Errorf("after %s: %v", takes, err)
			}
		}
		time.Sleep(time.Second)
	})
}

func TestLimitOfConnections(t *testing.T) {
	s := openForTest(t, postgresOptions(t))
	channel, err := s.OpenChannel(t.Context())
	check(t, err)
	defer channel.Close()
	// One more listens, and one sees whether the server answers.
	if most := s.db.Stats().MaxOpenConnections + s.logDB.Stats().MaxOpenConnections + channel.db.Stats().MaxOpenConnections + 2; most != 14 {
		t.Errorf("a replica may open %d connections", most)
	}
}

func TestLimitOfAFrame(t *testing.T) {
	key := openForTest(t, sqliteOptions(t)).keys.list()[0]
	for over, want := range []int{1, 2} {
		var file bytes.Buffer
		w, err := newFrameWriter(&file, key)
		check(t, err)
		file.Reset()
		_, err = w.Write(make([]byte, 64<<10+over))
		frames := 0
		for check(t, err); file.Len() > 0; frames++ {
			file.Next(int(binary.BigEndian.Uint32(file.Next(4))))
		}
		if frames != want {
			t.Errorf("%d bytes over make %d frames", over, frames)
		}
	}
}

func TestLimitsOfAKey(t *testing.T) {
	for size, good := range map[int]bool{31: false, 32: true, 33: false} {
		if err := (&Store{}).loadKeys(Options{Home: t.TempDir(), Key: strings.Repeat("ab", size)}, false); (err == nil) != good || !good && !strings.Contains(err.Error(), "32 bytes") {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
