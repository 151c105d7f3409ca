package foreign

import (
	"cmp"

	"mcpconsole/internal/json5"
)

// readVSCode reads mcp.json, or the mcp section of settings.json.
func readVSCode(r *reading) {
	section := r.root
	if !has(section, "servers") {
		section = section.Get("mcp")
	}
	for _, input := range children(section.Get("inputs")) {
		id := text(input.Get("id"))
		r.ask(Input{ID: id, Description: cmp.Or(text(input.Get("description")), id), Secret: is(input.Get("password"), "true"), value: text(input.Get("default"))})
	}
	r.servers(section.Get("servers"), "", func(s *Server, n *json5.Node) error {
		if take(n, "sandbox"); is(take(n, "sandboxEnabled"), "true") {
			put(n, false, "enabled")
			s.note("It is switched off: VS Code runs it in a sandbox, and the console would not.")
		}
		return nil
	})
}
