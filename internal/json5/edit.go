package json5

import "strings"

// Set returns text with value stored at path. Missing parents are created.
func Set(text []byte, path []string, value any) ([]byte, error) {
	return Edit(text, func(root *Node) error { return root.Put(path, value) })
}

// Edit lets change alter the tree of text, then rewrites only what differs.
// Members that remain keep their order. A deleted one takes along the comments
// inside it and at the end of its line, and no others.
func Edit(text []byte, change func(root *Node) error) ([]byte, error) {
	old, err := Parse(text)
	if err != nil {
		return nil, err
	}
	want := old.clone()
	if err := change(want); err != nil {
		return nil, err
	}
	s := styleOf(string(text), old)
	return []byte(s.src[:old.Start] + s.rewrite(old, want, false) + s.src[old.End:]), nil
}

func (n *Node) clone() *Node {
	copied := *n
	copied.Children = make([]*Node, len(n.Children))
	for i, child := range n.Children {
		copied.Children[i] = child.clone()
	}
	return &copied
}

// rewrite returns the text that turns old into want.
func (s *style) rewrite(old, want *Node, inline bool) string {
	if old.Equal(want) {
		return s.src[old.Start:old.End]
	}
	if old.Kind != want.Kind || old.Kind < Array || strings.TrimSpace(s.src[old.Start+1:old.End-1]) == "" {
		return s.format(want, s.indentAt(old.Start), inline)
	}
	align := alignMembers
	if old.Kind == Array {
		align = alignElements
	}
	l := s.layoutOf(old)
	for _, step := range align(old.Children, want.Children) {
		switch {
		case step.old == nil:
			l.insert(s.member(old, step.want, l.indent, l.inline))
		case step.want == nil:
			l.drop()
		default:
			l.keep(s.src[step.old.from:step.old.Start] + s.rewrite(step.old, step.want, l.inline))
		}
	}
	opener, closer := old.brackets()
	return opener + l.String() + closer
}

// A pair is one old child and what it becomes. Either side may be missing.
type pair struct{ old, want *Node }

func alignMembers(old, want []*Node) []pair {
	pairs := make([]pair, len(old))
	places := make(map[string]int, len(old))
	for i, n := range old {
		pairs[i].old, places[n.Key] = n, i
	}
	for _, n := range want {
		if i, ok := places[n.Key]; ok {
			pairs[i].want = n
		} else {
			pairs = append(pairs, pair{want: n})
		}
	}
	return pairs
}

// alignElements pairs equal elements, so that each keeps its comments.
func alignElements(old, want []*Node) []pair {
	had, wanted := census(old), census(want)
	var pairs []pair
	for len(old) > 0 || len(want) > 0 {
		var p pair
		switch {
		case len(old) == 0:
			p.want = want[0]
		case len(want) == 0:
			p.old = old[0]
		default:
			stays, returns := wanted[string(old[0].JSON())] > 0, had[string(want[0].JSON())] > 0
			if !stays || returns {
				p.old = old[0]
			}
			if !returns || old[0].Equal(want[0]) {
				p.want = want[0]
			}
		}
		if p.old != nil {
			had[string(p.old.JSON())]--
			old = old[1:]
		}
		if p.want != nil {
			wanted[string(p.want.JSON())]--
			want = want[1:]
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func census(nodes []*Node) map[string]int {
	counts := make(map[string]int, len(nodes))
	for _, n := range nodes {
		counts[string(n.JSON())]++
	}
	return counts
}
