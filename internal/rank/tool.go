package rank

import (
	"strings"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// Tool is the text that a tool is found by.
type Tool struct {
	Name, Description string
	// Parameters holds the names and descriptions of its arguments.
	Parameters string
	// Server is the name of its server, and About what that is for.
	Server, About string
}

// maxField keeps one server's long texts from making the index slow or large.
const maxField = 4000

// Describe gathers the text of an MCP tool's definition.
func Describe(server, about string, definition wire.Object) Tool {
	var parameters strings.Builder
	for _, property := range definition.Open("inputSchema").Open("properties") {
		parameters.WriteString(property.Name + " " + wire.Open(property.Value).Text("description") + "\n")
	}
	return Tool{
		Name: definition.Text("name"), Description: plain.Cut(definition.Text("title")+" "+definition.Text("description"), maxField),
		Parameters: plain.Cut(parameters.String(), maxField), Server: server, About: plain.Cut(about, maxField),
	}
}
