package wire

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

func TestMessagesSurviveTheReuseOfPages(t *testing.T) {
	const limit = largeMessage + pageBytes
	var want, got [][]byte
	for _, size := range []int{1, 4095, 4096, pageBytes - 1, pageBytes, pageBytes + 1, 3 * pageBytes, limit, limit - 1} {
		want = append(want, bytes.Repeat([]byte("abcdefg"[len(want)%5:]), size)[:size])
	}
	huge := slices.Concat([]byte("start"), bytes.Repeat([]byte("x"), 2*limit), []byte("end\n"))
	in := NewReader(bytes.NewReader(append(huge, bytes.Join(want, []byte("\r\n"))...)), 4096, limit)
	_, err := in.Line()
	if tooLong, ok := errors.AsType[*TooLongError](err); !ok || !bytes.Equal(tooLong.Edges, slices.Concat(huge[:edgeBytes], huge[len(huge)-edgeBytes:])) {
		t.Fatalf("a line over the limit gave %#v", err)
	}
	for _, message := range want {
		line, lineErr := in.Line()
		whole, err := ReadAll(bytes.NewReader(message), -1, limit)
		if err := errors.Join(lineErr, err); err != nil {
			t.Fatal(err)
		}
		got = append(got, line, whole)
	}
	for i, message := range got {
		if !bytes.Equal(message, want[i/2]) {
			t.Errorf("read %d, of %d bytes, was altered", i, len(want[i/2]))
		}
	}
	if _, err := ReadAll(bytes.NewReader(huge[:limit+1]), -1, limit); err == nil {
		t.Error("a body over the limit was read")
	}
}
