// Package rank finds the tools that a query describes, by BM25F over their own
// words. It needs no model and no network.
package rank

import (
	"math"
	"strings"
)

// Index is immutable, and safe for concurrent use.
type Index struct {
	// serverOf numbers each tool's server, from 0 up to servers.
	serverOf []int32
	servers  int
	terms    map[string]*term
	// byName has the positions of the tools with each lower-cased name.
	byName map[string][]int32
	// byInitial groups the words that a misspelt one could mean.
	byInitial map[byte][]string
}

// term has the score that one word adds to each tool and each server that has it.
type term struct {
	tools, servers []posting
	// names has the share of each tool's name that this word is.
	names  []posting
	rarity float32
}

type posting struct {
	at    int32
	score float32
}

// These were chosen on the tuning part of the data that bench/search takes.
const (
	// saturation and lengthBias are BM25's k1 and b.
	saturation       = 2.5
	lengthBias       = 0.5
	serverSaturation = 1.2
	rarityPower      = 1.2
)

const fieldCount = 5

var fieldWeights = [fieldCount]float64{2, 1, 0.75, 2, 0.25}

func (t *Tool) fields() [fieldCount]string {
	return [fieldCount]string{t.Name, t.Description, t.Parameters, t.Server, t.About}
}

// New indexes tools.
func New(tools []Tool) *Index {
	ix := &Index{serverOf: make([]int32, len(tools)), terms: map[string]*term{}, byName: map[string][]int32{}, byInitial: map[byte][]string{}}
	sizes := ix.number(tools)
	fields, meanLength := ix.analyse(tools)
	counts := map[*term]float64{}
	for i := range tools {
		for f, terms := range fields[i] {
			for _, t := range terms {
				counts[t] += fieldWeights[f] / (1 - lengthBias + lengthBias*float64(len(terms))/meanLength[f])
			}
		}
		for t, count := range counts {
			t.tools = append(t.tools, posting{int32(i), float32(count / (saturation + count))})
		}
		clear(counts)
	}
	sums := make([]float64, ix.servers)
	for _, t := range ix.terms {
		ix.weigh(t, sizes, sums)
	}
	for i := range tools {
		shareName(int32(i), fields[i][0])
	}
	return ix
}

// shareName divides a tool's name among its words, by their rarity.
func shareName(at int32, name []*term) {
	var distinct []*term
	var whole float32
	for _, t := range name {
		if len(t.names) == 0 || t.names[len(t.names)-1].at != at {
			t.names = append(t.names, posting{at, t.rarity})
			distinct, whole = append(distinct, t), whole+t.rarity
		}
	}
	for _, t := range distinct {
		t.names[len(t.names)-1].score /= whole
	}
}

// number notes each tool's name and server, and returns how many tools each server has.
func (ix *Index) number(tools []Tool) (sizes []float64) {
	numbers := map[string]int32{}
	for i, t := range tools {
		if _, known := numbers[t.Server]; !known {
			numbers[t.Server], sizes = int32(len(sizes)), append(sizes, 0)
		}
		name := strings.ToLower(t.Name)
		ix.serverOf[i], ix.byName[name] = numbers[t.Server], append(ix.byName[name], int32(i))
		sizes[ix.serverOf[i]]++
	}
	ix.servers = len(sizes)
	return sizes
}

func (ix *Index) analyse(tools []Tool) (fields [][fieldCount][]*term, meanLength [fieldCount]float64) {
	fields = make([][fieldCount][]*term, len(tools))
	words := analyser{}
	for i := range tools {
		for f, text := range tools[i].fields() {
			if i > 0 && text == tools[i-1].fields()[f] { // as a server's name and purpose mostly are
				fields[i][f] = fields[i-1][f]
			} else {
				words.terms(text, func(word string) { fields[i][f] = append(fields[i][f], ix.intern(word)) })
			}
			meanLength[f] += float64(len(fields[i][f])) / float64(len(tools))
		}
	}
	return fields, meanLength
}

func (ix *Index) intern(word string) *term {
	t := ix.terms[word]
	if t == nil {
		t = &term{}
		if ix.terms[word] = t; correctable(word) {
			ix.byInitial[word[0]] = append(ix.byInitial[word[0]], word)
		}
	}
	return t
}

// weigh scores a term for the servers, and scales every score by the term's
// rarity. That counts servers as well as tools: a word that all forty tools of
// one server share still says exactly where to look. sums is scratch space.
func (ix *Index) weigh(t *term, sizes, sums []float64) {
	for _, p := range t.tools {
		server := ix.serverOf[p.at]
		if sums[server] == 0 {
			t.servers = append(t.servers, posting{at: server})
		}
		sums[server] += float64(p.score)
	}
	amongServers := rarity(len(t.servers), ix.servers)
	for i, p := range t.servers {
		count := sums[p.at] / math.Sqrt(sizes[p.at])
		t.servers[i].score, sums[p.at] = float32(amongServers*count/(serverSaturation+count)), 0
	}
	t.rarity = float32(amongServers+rarity(len(t.tools), len(ix.serverOf))) / 2
	for i := range t.tools {
		t.tools[i].score *= t.rarity
	}
}

func rarity(having, all int) float64 {
	return math.Pow(math.Log(1+(float64(all-having)+0.5)/(float64(having)+0.5)), rarityPower)
}
