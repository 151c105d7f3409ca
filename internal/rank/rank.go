// Package rank finds the tools that a query describes, by BM25F over their own
// words. It needs no model and no network.
package rank

import (
	"math"
	"slices"
)

// Tool is the text that a tool is found by.
type Tool struct {
	Name, Description string
	// Parameters holds the names and descriptions of its arguments.
	Parameters string
	// Server is the name of its server.
	Server string
}

// Index is immutable, and safe for concurrent use.
type Index struct {
	size     int
	postings map[string][]posting
}

type posting struct {
	tool  int32
	score float32
}

const (
	saturation = 1.2
	lengthBias = 0.75
)

var weights = [...]float64{3, 1, 0.5, 1}

// New indexes tools.
func New(tools []Tool) *Index {
	ix, words := &Index{size: len(tools), postings: map[string][]posting{}}, analyser{}
	fields := make([][len(weights)][]string, len(tools))
	var mean [len(weights)]float64
	for i, t := range tools {
		for f, text := range [...]string{t.Name, t.Description, t.Parameters, t.Server} {
			words.terms(text, func(term string) { fields[i][f] = append(fields[i][f], term) })
			mean[f] += float64(len(fields[i][f])) / float64(len(tools))
		}
	}
	for i := range tools {
		counts := map[string]float64{}
		for f, terms := range fields[i] {
			for _, term := range terms {
				counts[term] += weights[f] / (1 - lengthBias + lengthBias*float64(len(terms))/mean[f])
			}
		}
		for term, count := range counts {
			ix.postings[term] = append(ix.postings[term], posting{int32(i), float32(count / (saturation + count))})
		}
	}
	return ix
}

// Search returns the positions of the best tools that admit accepts, best first.
func (ix *Index) Search(query string, limit int, admit func(position int) bool) (best []int) {
	scores := make([]float32, ix.size)
	analyser{}.terms(query, func(term string) {
		postings := ix.postings[term]
		rarity := float32(math.Log(1 + (float64(ix.size-len(postings))+0.5)/(float64(len(postings))+0.5)))
		for _, p := range postings {
			scores[p.tool] += rarity * p.score
		}
	})
	for i, score := range scores {
		at := len(best)
		for at > 0 && scores[best[at-1]] < score {
			at--
		}
		if score > 0 && at < limit && admit(i) {
			best = slices.Insert(best, at, i)
			best = best[:min(len(best), limit)]
		}
	}
	return best
}
