package rank

import (
	"slices"
	"strings"

	"mcpconsole/internal/plain"
)

const (
	// serverWeight is how much a tool gains from what its whole server matches.
	serverWeight = 0.3
	// nameBonus is the share that a tool gains when the query has all of its name.
	nameBonus = 0.4
	// repeat lowers a server's tools each time that one is picked, so that a
	// query for several things is not answered by one server alone.
	repeat = 0.88
	// exactScore puts the tools that are asked for by name above all others.
	exactScore = 1e6
	maxQuery   = 2000
)

// Search returns the positions of the best tools that admit accepts, best first.
func (ix *Index) Search(query string, limit int, admit func(position int) bool) []int {
	tools, names, servers := make(tally, len(ix.serverOf)), make(tally, len(ix.serverOf)), make(tally, ix.servers)
	for i, c := range ix.read(plain.Cut(query, maxQuery)) {
		for _, f := range c.forms {
			tools.add(i, f.tools, c.weight*f.likeness)
			servers.add(i, f.servers, c.weight*f.likeness)
			names.add(i, f.names, f.likeness)
		}
	}
	for _, at := range ix.byName[strings.ToLower(strings.TrimSpace(query))] {
		tools[at].sum += exactScore
	}
	var found []posting
	for at, tool := range tools {
		if tool.sum > 0 && admit(at) {
			score := tool.sum + serverWeight*servers[ix.serverOf[at]].sum
			found = append(found, posting{int32(at), score * (1 + nameBonus*min(1, names[at].sum))})
		}
	}
	return ix.pick(found, limit)
}

// tally sums the scores of a query's concepts, each by its best form alone: a
// tool that says "get, fetch or retrieve" has still answered only one word.
type tally []struct {
	sum, best float32
	concept   int32
}

// add must be given all the forms of a concept before those of the next.
func (t tally) add(concept int, postings []posting, weight float32) {
	for _, p := range postings {
		cell := &t[p.at]
		if cell.concept != int32(concept) {
			cell.concept, cell.best = int32(concept), 0
		}
		if score := weight * p.score; score > cell.best {
			cell.sum, cell.best = cell.sum+score-cell.best, score
		}
	}
}

func (ix *Index) pick(found []posting, limit int) (best []int) {
	for len(best) < limit && len(found) > 0 {
		top := 0
		for i, p := range found {
			if p.score > found[top].score {
				top = i
			}
		}
		picked := found[top].at
		best, found = append(best, int(picked)), slices.Delete(found, top, top+1)
		for i, p := range found {
			if ix.serverOf[p.at] == ix.serverOf[picked] {
				found[i].score *= repeat
			}
		}
	}
	return best
}
