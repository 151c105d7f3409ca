package rank

import (
	"flag"
	"fmt"
	"slices"
	"strings"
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
		"reading files":                          "read_file",
		"Read":                                   "read",
		"about":                                  "about",
		"move":                                   "moveFile",
		"destinations":                           "moveFile",
		"html":                                   "parseHTMLTable",
		"ＨＴＭＬ":                                   "parseHTMLTable",
		"web page":                               "open",
		"browser loading":                        "open",
		"forcast":                                "forecast",
		"明天北京天气怎么样":                              "forecast",
		"gps":                                    "forecast",
		"买票":                                     "tickets",
		"train":                                  "tickets",
		"weather":                                "forecast",
		"读取文件":                                   "read_file",
		"scrape":                                 "parseHTMLTable",
		"contents of ~/browser/open/webpage.txt": "read_file",
	} {
		if found := index.Search(query, 3, anyTool); len(found) == 0 || catalog[found[0]].Name != want {
			t.Errorf("%q finds %v, and %s should be first", query, found, want)
		}
	}
	if found := index.Search("the zeppelin", 3, anyTool); len(found) > 0 {
		t.Errorf("words that no tool has find %v", found)
	}
}

func TestSearchPrefersTheCloserOfTwoTools(t *testing.T) {
	for _, c := range []struct {
		why, query    string
		worse, better Tool
	}{
		{"the whole name", "close a ticket", Tool{Name: "close_ticket_batch"}, Tool{Name: "ticket", Description: "Close it."}},
		{"the word as written", "delete", Tool{Name: "remove_row"}, Tool{Name: "delete_row"}},
		{"synonyms count once", "delete", Tool{Name: "x", Description: "remove erase drop clear destroy"}, Tool{Name: "y", Description: "delete one row of a long table"}},
		{"the query's language", "invoice email", Tool{Name: "x", Description: "邮件"}, Tool{Name: "y", Description: "email sent out"}},
	} {
		if found := New([]Tool{c.worse, c.better}).Search(c.query, 2, anyTool); !slices.Equal(found, []int{1, 0}) {
			t.Errorf("%s: %q finds %v", c.why, c.query, found)
		}
	}
}

func TestOnlyFilePathsAreReplaced(t *testing.T) {
	for query, want := range map[string]string{
		"open ~/tax/2020.csv.":     "open file path .csv.",
		`zip "C:\Users\a.b\notes"`: `zip  file path "`,
		"../a.go and /srv/b.txt":   " file path .go and file path .txt",
		"保存~/a.png":                "保存 file path .png",
	} {
		if got := withoutPaths(query); got != want {
			t.Errorf("%q becomes %q, want %q", query, got, want)
		}
	}
	for _, query := range []string{"GET /users/me", "/repos/{id}/index.json", "https://example.com/a/b.html", "read/write a.txt", "/v1.2"} {
		if got := withoutPaths(query); got != query {
			t.Errorf("%q becomes %q", query, got)
		}
	}
}

func TestEveryWordOfTheVocabularyCanMatch(t *testing.T) {
	for _, word := range strings.Fields(verbs + chinese) {
		if !slices.ContainsFunc(analyser{}.list(word), func(term string) bool { return vocabulary()[term] != nil }) {
			t.Errorf("no text yields a term for %q", word)
		}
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
