package rank

import (
	"strings"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// maxField keeps one server's long texts from making the index slow or large.
const maxField = 4000

// Describe gathers the text of a tool. about says what its server is for.
func Describe(server, about, name, description string, inputSchema wire.Raw) Tool {
	var parameters strings.Builder
	for _, property := range wire.Open(inputSchema).Open("properties") {
		parameters.WriteString(property.Name + " " + wire.Open(property.Value).Text("description") + "\n")
	}
	return Tool{Name: name, Description: plain.Cut(description, maxField), Parameters: plain.Cut(parameters.String(), maxField), Server: server + " " + about}
}
