package metrics

import (
	"cmp"
	"strings"
)

var help = map[string]string{
	"build_info":            "The console's version.",
	"calls_total":           "Calls through the gate, by server and outcome.",
	"call_duration_seconds": "Time from a call's arrival to its answer, with any wait for approval.",
	"calls_in_flight":       "Calls that have not been answered.",
	"approvals_pending":     "Calls that wait for approval.",
	"child_processes":       "Running stdio servers.",
	"document_broken":       "1 while the document does not parse, and its last good revision is in force.",
	"server_state":          "1 for the state that a server is in.",
	"server_tools":          "Tools that a server's filter exposes.",
	"server_connections":    "Connections to a server.",
}

// sources describe the library's own families, by their first word.
var sources = map[string]string{
	"go":      "A figure of the Go runtime.",
	"process": "A figure of the operating system about the console's process.",
}

// described gives each family a help text, which the library leaves out, and a type that Prometheus allows for its name.
func described(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if rest, isHelp := strings.CutPrefix(line, "# HELP "); isHelp {
			family := strings.TrimSpace(rest)
			source, _, _ := strings.Cut(family, "_")
			line = "# HELP " + family + " " + cmp.Or(help[strings.TrimPrefix(family, prefix)], sources[source]) + "\n"
		} else if rest, isType := strings.CutPrefix(line, "# TYPE "); isType {
			if family, _, _ := strings.Cut(rest, " "); strings.HasSuffix(family, "_total") {
				line = "# TYPE " + family + " counter\n"
			} else if strings.HasSuffix(family, "_count") {
				line = "# TYPE " + family + " untyped\n"
			}
		}
		out.WriteString(line)
	}
	return out.String()
}
