package rank

import (
	"slices"
	"testing"
)

// FuzzSearch indexes any text and searches for any other. A search gives each admitted tool once at most, and a name finds its tool first.
func FuzzSearch(f *testing.F) {
	f.Add("Reads a file, 读取文件 or ไฟล์", "remove ~/tax/2020.csv from https://example.com/getHTTPResponses")
	f.Fuzz(func(t *testing.T, description, query string) {
		ix := New([]Tool{{Name: "read_file", Description: description}, {Name: "hidden", Description: query}, {Name: "delete", Parameters: description, About: query}})
		admit := func(at int) bool { return at != 1 }
		if found := ix.Search(query, 10, admit); slices.Contains(found, 1) || len(slices.Compact(slices.Sorted(slices.Values(found)))) != len(found) {
			t.Fatalf("found %v", found)
		}
		if found := ix.Search("read_file", 1, admit); !slices.Equal(found, []int{0}) {
			t.Fatalf("the name finds %v", found)
		}
	})
}
