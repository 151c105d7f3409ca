package rank

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var catalog = []Tool{
	{Server: "files", Name: "read_file", Description: "Return the contents of a file."},
	{Server: "files", Name: "read", Description: "An older way."},
	{Server: "files", Name: "moveFile", Description: "Rename something.", Parameters: "destination Where it goes"},
	{Server: "web", About: "A headless browser", Name: "open", Description: "Load a webpage."},
	{Server: "web", About: "A headless browser", Name: "parseHTMLTable", Description: "Extract rows."},
	{Server: "rail", Name: "tickets", Description: "查询两个城市之间的火车余票"},
	{Server: "sky", Name: "forecast", Description: "查询一个城市的天气，支持GPS坐标"},
	{Server: "sky", Name: "about"},
}

func anyTool(int) bool { return true }

func TestSearchPutsTheMeantToolFirst(t *testing.T) {
	index := New(catalog)
	for query, want := range map[string]string{
		"reading files":   "read_file",
		"Read":            "read",
		"about":           "about",
		"move":            "moveFile",
		"destinations":    "moveFile",
		"html":            "parseHTMLTable",
		"ＨＴＭＬ":            "parseHTMLTable",
		"web page":        "open",
		"browser loading": "open",
		"forcast":         "forecast",
		"明天北京天气怎么样":       "forecast",
		"gps":             "forecast",
		"买票":              "tickets",
	} {
		if found := index.Search(query, 3, anyTool); len(found) == 0 || catalog[found[0]].Name != want {
			t.Errorf("%q finds %v, and %s should be first", query, found, want)
		}
	}
	if found := index.Search("the zeppelin", 3, anyTool); len(found) > 0 {
		t.Errorf("words that no tool has find %v", found)
	}
}

func TestSearchKeepsToWhatIsAdmitted(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([abAB火车]{1,7}[ _]){0,4}`))
		tools := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Tool {
			return Tool{Name: text.Draw(t, "name"), Description: text.Draw(t, "description"), Server: rapid.StringMatching(`[xy]`).Draw(t, "server")}
		}), 0, 12).Draw(t, "tools")
		found := New(tools).Search(text.Draw(t, "query"), 3, func(i int) bool { return i%2 == 0 })
		distinct := slices.Compact(slices.Sorted(slices.Values(found)))
		if len(found) > 3 || len(distinct) < len(found) || slices.ContainsFunc(found, func(i int) bool { return i%2 != 0 }) {
			t.Fatalf("found %v", found)
		}
	})
}

func tenThousand() []Tool {
	tools := make([]Tool, 10_000)
	for i := range tools {
		tools[i] = catalog[i%len(catalog)]
		tools[i].Server, tools[i].Name = fmt.Sprint("server", i/50), fmt.Sprint(tools[i].Name, "_", i)
		tools[i].Description += " Every tool has these words, so that a search must score them all."
	}
	return tools
}

func BenchmarkNew(b *testing.B) {
	tools := tenThousand()
	for b.Loop() {
		New(tools)
	}
}

func BenchmarkSearch(b *testing.B) {
	index := New(tenThousand())
	for b.Loop() {
		index.Search("search for a tool that reads the words of a file", 10, anyTool)
	}
}
