package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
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

// FuzzRestore reads a whole backup whose lines were changed before it was sealed, as a fault of
// the writer would. It is restored and opens, or is refused with a reason and leaves nothing.
func FuzzRestore(f *testing.F) {
	o, ctx := Options{Home: f.TempDir(), Key: storetest.Key}, f.Context()
	s, err := Open(ctx, o)
	if err != nil {
		f.Fatal(err)
	}
	defer s.Close()
	var file bytes.Buffer
	if err := errors.Join(s.AddUser(ctx, User{ID: "u", Name: "user"}), s.AddChat(ctx, Session{ID: "s", OwnerID: "u"}), s.AddRevision(ctx, []byte("{}"), "a", "n"),
		s.PutChatMessages(ctx, "s", []ChatMessage{{1, "\x00\xff"}}), s.LogCall(&Call{Name: "tool"}), s.Backup(ctx, &file, nil)); err != nil {
		f.Fatal(err)
	}
	lines := unsealed(f, o, &file)
	// The fuzzer's workers each take a backup of their own, so an input is an edit and not the text.
	f.Add("", "", uint16(0))
	f.Add("", "", uint16(9))
	for _, edit := range [][2]string{
		{`"schema":`, `"schema":-`}, {`"schema":`, `"schema":0,"x":`}, {`"taken":`, `"draft":"e30=","taken":`}, {`["u",`, `[null,`}, {`["u",`, `["v",`}, {`["u",`, `[7,`},
		{`"]`, `",1]`}, {"]\n", "]\n[]\n"}, {`"a","n"`, `"a"`}, {`"table":"users"`, `"table":"calls"`}, {`false`, `"no"`}, {"[1,", "[0,"}, {`,"A`, `,"B`},
	} {
		f.Add(edit[0], edit[1], uint16(0))
	}
	f.Fuzz(func(t *testing.T, old, replacement string, cut uint16) {
		changed := strings.Replace(lines, old, replacement, 1)
		var packed, sealed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := io.WriteString(packer, changed)
		check(t, err, packer.Close())
		frames, err := newFrameWriter(&sealed, s.keys.list()[0])
		check(t, err)
		_, err = frames.Write(packed.Bytes()[:max(0, packed.Len()-int(cut))])
		check(t, err)

		into := sqliteOptions(t)
		_, err = Restore(t.Context(), into, &sealed, false)
		left, _ := os.ReadDir(into.Home)
		switch {
		case err == nil && cut == 0:
			contents(t, openForTest(t, into))
		case !fault.Is(err, fault.Invalid) || len(left) > 0 || changed == lines && cut == 0:
			t.Fatalf("got %v, and the folder holds %v", err, left)
		}
	})
}

func unsealed(f *testing.F, o Options, file io.Reader) string {
	framed, err := (&Store{}).newFrameReader(file, o)
	if err != nil {
		f.Fatal(err)
	}
	packed, err := gzip.NewReader(framed)
	if err != nil {
		f.Fatal(err)
	}
	lines, err := io.ReadAll(packed)
	if err != nil {
		f.Fatal(err)
	}
	return string(lines)
}
