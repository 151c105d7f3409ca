package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// rows is the layout of docs/architecture.md. A package imports only from rows
// below its own. One that is in no row is a leaf, and may import only the last
// row and other leaves.
var rows = [][]string{
	{"cmd/console"},
	{"internal/cli"},
	{"web", "internal/chatserver"},
	{"handlers"},
	{"handlers/api"},
	{"views"},
	{"internal/endpoint", "internal/chat"},
	{"internal/gateway"},
	{"internal/doctor", "internal/node", "internal/foreign"},
	{"internal/upstream"},
	{"internal/oauth", "internal/auth", "internal/cluster"},
	{"store", "internal/policy"},
	{"internal/config", "static", "oauthcallback"},
}

// behindTheGate can reach a server or the database without a decision.
var behindTheGate = []string{"store", "internal/upstream"}

func rowOf(pkg string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, pkg) })
}

func TestImportsFollowTheLayout(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "mcpconsole/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], "mcpconsole/")
		if strings.HasPrefix(pkg, "e2e") || strings.HasPrefix(pkg, "bench") {
			continue
		}
		for _, path := range paths[1:] {
			imported, own := strings.CutPrefix(path, "mcpconsole/")
			from, to := rowOf(pkg), rowOf(imported)
			if !own || to < 0 {
				continue
			}
			if checked++; from >= to || from < 0 && to != len(rows)-1 {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
			if from > 0 && from < rowOf("internal/gateway") && slices.Contains(behindTheGate, imported) {
				t.Errorf("%s imports %s, and could step around the gate", pkg, imported)
			}
		}
	}
	if checked == 0 {
		t.Fatal("no import was checked")
	}
}
