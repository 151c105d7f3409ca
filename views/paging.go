package views

import (
	"net/url"
	"strconv"
	"strings"
)

// PageSize is how many rows a list shows at once.
const PageSize = 50

// Paging says which part of a list is shown.
type Paging struct {
	Query string
	// Page counts from one. Total counts the items that match Query.
	Page, Total int
}

func (p Paging) first() int { return (p.Page - 1) * PageSize }

func (p Paging) end() int { return min(p.Page*PageSize, p.Total) }

// Paginate picks the items that a URL's q and page ask for. An item matches if
// its text holds every word of q, in any case.
func Paginate[T any](items []T, query url.Values, text func(T) string) ([]T, Paging) {
	if words := strings.Fields(strings.ToLower(query.Get("q"))); len(words) > 0 {
		var matches []T
		for _, item := range items {
			if holdsAll(strings.ToLower(text(item)), words) {
				matches = append(matches, item)
			}
		}
		items = matches
	}
	page, _ := strconv.Atoi(query.Get("page"))
	last := (len(items) + PageSize - 1) / PageSize
	p := Paging{Query: query.Get("q"), Page: max(1, min(page, last)), Total: len(items)}
	return items[p.first():p.end()], p
}

func holdsAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
