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

// Matching keeps the items whose text holds every word of query, in any case.
func Matching[T any](items []T, query string, text func(T) string) (matches []T) {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return items
	}
	for _, item := range items {
		if holdsAll(strings.ToLower(text(item)), words) {
			matches = append(matches, item)
		}
	}
	return matches
}

// Paginate picks the items that a URL's q and page ask for.
func Paginate[T any](items []T, query url.Values, text func(T) string) ([]T, Paging) {
	items = Matching(items, query.Get("q"), text)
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
