// Command search measures tool search on a labelled catalog:
//
//	go run ./bench/search [-bare] FOLDER
//
// FOLDER holds catalog.json and queries.jsonl, as docs/disclosure.md describes them.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mcpconsole/internal/rank"
)

func main() {
	log.SetFlags(0)
	bare := flag.Bool("bare", false, "leave out the servers' descriptions, as if no entry had an instruction")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: search [-bare] FOLDER")
	}
	tools, queries, err := load(flag.Arg(0), *bare)
	if err != nil {
		log.Fatal(err)
	}
	reportHits(tools, queries)
	reportSpeed(tools, queries)
}

// tuning keeps all the queries of a task on one side of the split.
func (q query) tuning() bool { return sha256.Sum256([]byte(q.Task))[0]%2 == 0 }

func everything(int) bool { return true }

func reportHits(tools []rank.Tool, queries []query) {
	index := rank.New(tools)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintln(out, "PART\tKIND\tQUERIES\tHIT@1\tHIT@5\tITS ERROR\tHIT@10")
	for _, part := range []string{"held out", "tuning", "both"} {
		for _, kind := range []string{"all", "both agent kinds", "agent", "agent-model-labelled", "step", "task"} {
			var count, at1, at5, at10 float64
			tasks := map[string][]bool{}
			for _, q := range queries {
				ofKind := kind == "all" || kind == q.Kind || kind == "both agent kinds" && strings.HasPrefix(q.Kind, "agent")
				if !ofKind || part != "both" && q.tuning() != (part == "tuning") {
					continue
				}
				place := slices.IndexFunc(index.Search(q.Query, 10, everything), func(i int) bool {
					return slices.Contains(q.Relevant, label{tools[i].Server, tools[i].Name})
				})
				count++
				tasks[q.Task] = append(tasks[q.Task], place >= 0 && place < 5)
				for within, hits := range map[int]*float64{1: &at1, 5: &at5, 10: &at10} {
					if place >= 0 && place < within {
						*hits++
					}
				}
			}
			fmt.Fprintf(out, "%s\t%s\t%.0f\t%.3f\t%.3f\t%.3f\t%.3f\n", part, kind, count, at1/count, at5/count, standardError(tasks, at5/count, count), at10/count)
		}
	}
}

// standardError takes a task as the unit of sampling, as its queries tend to hit or miss together.
func standardError(tasks map[string][]bool, rate, queries float64) float64 {
	var squares float64
	for _, hits := range tasks {
		excess := -rate * float64(len(hits))
		for _, hit := range hits {
			if hit {
				excess++
			}
		}
		squares += excess * excess
	}
	n := float64(len(tasks))
	return math.Sqrt(squares*n/(n-1)) / queries
}

// reportSpeed repeats the catalog under other servers' names, up to 10,000 tools.
func reportSpeed(catalog []rank.Tool, queries []query) {
	tools := make([]rank.Tool, 10_000)
	for i := range tools {
		tools[i] = catalog[i%len(catalog)]
		tools[i].Server += fmt.Sprint("-", i/len(catalog))
	}
	began := time.Now()
	index := rank.New(tools)
	fmt.Printf("\n%d tools: index built in %s\n", len(tools), time.Since(began).Round(time.Millisecond))
	took := make([]time.Duration, len(queries))
	for i, q := range queries {
		// The median of five keeps other programs' work out of the slowest figure.
		var runs [5]time.Duration
		for run := range runs {
			began = time.Now()
			index.Search(q.Query, 10, everything)
			runs[run] = time.Since(began).Round(time.Microsecond)
		}
		slices.Sort(runs[:])
		took[i] = runs[len(runs)/2]
	}
	slices.Sort(took)
	fmt.Printf("search: median %s, 99th percentile %s, slowest %s\n", took[len(took)/2], took[len(took)*99/100], took[len(took)-1])
}
