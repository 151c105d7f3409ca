package config

import "github.com/goccy/go-yaml/token"

// maxYAMLCost is about what the parser may allocate, in bytes.
const maxYAMLCost = 64 << 20

// checkCost refuses what would cost the parser the square of its size: the parser gives each
// value a copy of the keys above it, and copies a mapping's later entries for each entry.
func checkCost(tokens token.Tokens) error {
	// A level is an open mapping. Within brackets, columns mean nothing.
	type level struct{ depth, column, entries, path int }
	steps := map[token.Type]int{token.SequenceStartType: 1, token.MappingStartType: 1, token.SequenceEndType: -1, token.MappingEndType: -1}
	open, depth, cost := []level{{depth: -1 << 30}}, 0, 0
	for _, t := range tokens {
		opensBlock := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		if depth += steps[t.Type]; depth > maxYAMLDepth || opensBlock && t.Position.Column > 2*maxYAMLDepth {
			return problemAt(t, tooDeepYAML)
		}
		if t.NextType() == token.MappingValueType {
			now := level{depth: depth}
			if depth == 0 {
				now.column = t.Position.Column
			}
			for top := open[len(open)-1]; top.depth > depth || top.depth == depth && top.column >= now.column; top = open[len(open)-1] {
				open, now.entries = open[:len(open)-1], top.entries+1
			}
			now.path = open[len(open)-1].path + len(t.Value)
			open, cost = append(open, now), cost+8*now.entries
		}
		if cost += 200 + open[len(open)-1].path + 4*depth; cost > maxYAMLCost {
			return problemAt(t, tooManyYAMLValues+", about 4,000 keys in one mapping, and fewer under long keys")
		}
	}
	return nil
}
