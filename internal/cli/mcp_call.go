package cli

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

// toolResult is as much of a result as a terminal can show.
type toolResult struct {
	IsError bool `json:"isError"`
	Content []struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		MimeType string `json:"mimeType"`
		URI      string `json:"uri"`
	} `json:"content"`
}

func (a *app) mcpCallCommand() *cobra.Command {
	return &cobra.Command{
		Use: "call NAME TOOL [JSON | KEY=VALUE...]", Short: "Call a tool of a server, through the gate", Args: cobra.MinimumNArgs(2),
		Long: "Call a tool by its server's own name for it, which `console mcp tools NAME` lists.\nThe call passes the gate and is logged like any other.\n\n" +
			"Give the arguments as one JSON object, as - for stdin, or as KEY=TEXT and KEY:=JSON pairs.\n" +
			"--json prints the result as the server sent it. The exit code is 1 if the tool reports an error.",
		Example: `  console mcp call everything echo message=hello
  console mcp call everything get-sum a:=2 b:=3
  console mcp call files read_text_file '{"path": "/srv/docs/index.md"}' --json`,
		RunE: func(c *cobra.Command, args []string) error {
			arguments, err := a.toolArguments(args[2:])
			if err != nil {
				return err
			}
			slow := time.AfterFunc(3*time.Second, func() {
				a.note("Still waiting for %s. If the call needs approval, `console approvals list` shows it.", args[1])
			})
			answer, err := call[api.ToolResult](c.Context(), a, http.MethodPost, path("/servers/%s/call", args[0]), api.ToolCall{Tool: args[1], Arguments: arguments})
			slow.Stop()
			var result toolResult
			unusual := json.Unmarshal(answer.Result, &result, wire.Lenient) != nil
			if err == nil && (unusual || len(result.Content) == 0) {
				a.json = true
			}
			if result.IsError || fault.Is(err, fault.Invalid) {
				a.noteTextArguments(args[2:])
			}
			return a.judge(!result.IsError, answer.Result, err, func() {
				for _, block := range result.Content {
					if block.Type == "text" {
						a.say("%s", block.Text)
					} else {
						a.say("[%s; --json prints it]", strings.TrimSpace(block.Type+" "+cmp.Or(block.URI, block.MimeType)))
					}
				}
			})
		},
	}
}

// noteTextArguments points out, after a refusal, the first value that was probably not meant as text.
func (a *app) noteTextArguments(words []string) {
	for _, word := range words {
		key, text, _ := strings.Cut(word, "=")
		if value := wire.Raw(text); value.IsValid() && value.Kind() != '"' && !strings.HasSuffix(key, ":") {
			a.note("Note: %s was sent as text. Write %[1]s:= to send a number, a boolean, a list or an object.", key)
			return
		}
	}
}

func (a *app) toolArguments(words []string) (wire.Raw, error) {
	if len(words) == 1 && (words[0] == fromStdin || strings.HasPrefix(strings.TrimSpace(words[0]), "{")) {
		text, err := a.orStdin(words[0])
		if err == nil && !wire.Raw(text).IsValid() {
			err = fault.New(fault.Invalid, "The arguments are not valid JSON.")
		}
		return wire.Raw(text), err
	}
	arguments := wire.Object{}
	for _, word := range words {
		key, text, found := strings.Cut(word, "=")
		value := wire.Quote(text)
		if name, isJSON := strings.CutSuffix(key, ":"); isJSON {
			key, value = name, wire.Raw(text)
		}
		if !found || key == "" || !value.IsValid() {
			return nil, fault.New(fault.Invalid, "Give the arguments as one JSON object, or each as KEY=TEXT or KEY:=JSON.")
		}
		arguments = arguments.With(key, value)
	}
	return arguments.Raw(), nil
}
