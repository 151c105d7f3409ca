package store

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpconsole/internal/fault"
	"mcpconsole/store/storetest"
)

// FuzzEscapeText checks that PostgreSQL could hold any text, and that it is read back as it was.
func FuzzEscapeText(f *testing.F) {
	for _, text := range awkward {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := escapeText(text)
		if !utf8.ValidString(escaped) || strings.Contains(escaped, "\x00") || unescapeText(escaped) != text || len(escaped) == len(text) && escaped != text {
			t.Fatalf("%q is stored as %q, and read as %q", text, escaped, unescapeText(escaped))
		}
		unescapeText(text) // as another program may have written it
	})
}

// FuzzBackupFrames replaces a piece of a backup, which is then read as it was written or refused with a reason.
func FuzzBackupFrames(f *testing.F) {
	const content = "the rows of a backup"
	s, o := &Store{}, Options{Home: f.TempDir(), Key: storetest.Key}
	if err := s.loadKeys(o, false); err != nil {
		f.Fatal(err)
	}
	var file bytes.Buffer
	frames, err := newFrameWriter(&file, s.keys.list()[0])
	if err != nil {
		f.Fatal(err)
	}
	for word := range strings.SplitAfterSeq(content, " ") {
		_, _ = frames.Write([]byte(word))
	}
	f.Add(uint8(0), uint8(0), uint8(0), uint8(0), []byte{})
	f.Add(uint8(79), uint8(36), uint8(115), uint8(37), []byte{0})
	f.Fuzz(func(t *testing.T, at, cut, from, copied uint8, inserted []byte) {
		whole := file.Bytes()
		piece := func(start, size int) []byte { return whole[min(start, len(whole)):min(start+size, len(whole))] }
		changed := slices.Concat(piece(0, int(at)), inserted, piece(int(from), int(copied)), piece(int(at)+int(cut), len(whole)))
		var read []byte
		in, err := (&Store{}).newFrameReader(bytes.NewReader(changed), o)
		if err == nil {
			if read, err = io.ReadAll(in); err != nil {
				err = unreadable(err)
			}
		}
		// Missing frames at the end are for the compression inside them to notice.
		if !strings.HasPrefix(content, string(read)) || err != nil && !fault.Is(err, fault.Invalid) || bytes.Equal(changed, whole) && string(read) != content {
			t.Fatalf("read %q, %v", read, err)
		}
	})
}
