package rank

import (
	_ "embed"
	"strings"
	"sync"
)

var (
	// verbs has on each line verbs that tools use for the same action.
	//go:embed verbs.txt
	verbs string
	// chinese has on each line an English word and its translations. Those are
	// two characters long, as that is what unspaced text is cut into.
	//go:embed chinese.txt
	chinese string
)

const (
	synonymWeight     = 0.6
	translationWeight = 0.7
)

// variant is a word that may stand for another, and how much it then counts.
type variant struct {
	word   string
	weight float32
}

// vocabulary has the synonyms and translations of each term.
var vocabulary = sync.OnceValue(func() map[string][]variant {
	variants := map[string][]variant{}
	link := func(a, b string, weight float32) {
		variants[a], variants[b] = append(variants[a], variant{b, weight}), append(variants[b], variant{a, weight})
	}
	for line := range strings.Lines(verbs) {
		stems := analyser{}.list(line)
		for i, stem := range stems {
			for _, earlier := range stems[:i] {
				link(stem, earlier, synonymWeight)
			}
		}
	}
	for line := range strings.Lines(chinese) {
		words := strings.Fields(line)
		for _, translation := range words[1:] {
			link(analyser{}.list(words[0])[0], translation, translationWeight)
		}
	}
	return variants
})
