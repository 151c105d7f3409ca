package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/rank"
	"mcpconsole/internal/wire"
)

type label struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
}

type query struct {
	Query    string  `json:"query"`
	Kind     string  `json:"kind"`
	Task     string  `json:"task"`
	Relevant []label `json:"relevant"`
}

func load(folder string, bare bool) (tools []rank.Tool, queries []query, err error) {
	catalog, catalogErr := os.ReadFile(filepath.Join(folder, "catalog.json"))
	lines, linesErr := os.ReadFile(filepath.Join(folder, "queries.jsonl"))
	if err := errors.Join(catalogErr, linesErr); err != nil {
		return nil, nil, err
	}
	for _, raw := range wire.Elements(bytes.TrimSpace(catalog)) {
		server := wire.Open(raw)
		if bare {
			server = server.Without("description")
		}
		for _, definition := range wire.Elements(server.Get("tools")) {
			tools = append(tools, rank.Describe(server.Text("server"), server.Text("description"), wire.Open(definition)))
		}
	}
	for line := range bytes.Lines(bytes.TrimSpace(lines)) {
		var q query
		if err := json.Unmarshal(line, &q); err != nil {
			return nil, nil, fmt.Errorf("queries.jsonl, line %d: %w", len(queries)+1, err)
		}
		queries = append(queries, q)
	}
	if len(tools) == 0 || len(queries) == 0 {
		return nil, nil, errors.New("the folder has no tools or no queries")
	}
	return tools, queries, nil
}
