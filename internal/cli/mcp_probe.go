package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

// probeReport is what probe prints as JSON.
type probeReport struct {
	OK      bool                  `json:"ok"`
	Servers []gateway.ProbeResult `json:"servers"`
	// Tools has the exposed name of every tool that passed its server's filter.
	Tools []string `json:"tools"`
}

func (a *app) mcpProbeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "probe [NAME]", Short: "Connect to a server, or to every enabled one, and list what it offers", Args: cobra.MaximumNArgs(1),
		Example: "  console mcp probe docs\n  console mcp probe --json",
		RunE: func(c *cobra.Command, args []string) error {
			names, err := a.serverNames(c, args, func(s gateway.ServerInfo) bool { return s.Enabled })
			if err != nil {
				return err
			}
			report := probeReport{OK: true}
			for _, name := range names {
				result, err := a.probe(c.Context(), name, path("/servers/%s/probe", name), nil)
				if err != nil {
					return err
				}
				report.OK, report.Servers = report.OK && result.OK, append(report.Servers, result)
				report.Tools = append(report.Tools, result.Exposed()...)
				if !a.json {
					a.printProbe(result)
				}
			}
			return a.judge(report.OK, report, nil, func() {
				if len(names) == 0 {
					a.say("There is no enabled server to probe.")
				}
			})
		},
	}
}

// probe runs a probe, and notes each step as it ends.
func (a *app) probe(ctx context.Context, name, route string, draft any) (gateway.ProbeResult, error) {
	shown := -1
	return follow[gateway.ProbeResult](ctx, a, http.MethodPost, route, draft, func(steps []gateway.Step) {
		if a.json {
			return
		}
		if shown < 0 {
			a.note("Probing %s…", name)
			shown = 0
		}
		for ; shown < len(steps) && (steps[shown].State == gateway.StepDone || steps[shown].State == gateway.StepFailed); shown++ {
			a.note("  %-9s  %-6s  %s", steps[shown].Name, steps[shown].State, steps[shown].Found)
		}
	})
}

// offered counts a server's own tools as `mcp list` does, and the console's apart.
func offered(result gateway.ProbeResult) string {
	all := len(result.Exposed())
	result.ToolList = slices.DeleteFunc(slices.Clone(result.ToolList), func(tool gateway.ToolInfo) bool { return tool.Utility })
	own := len(result.Exposed())
	if own < all {
		return fmt.Sprintf("%s, and %d more for its resources and prompts", plain.Count(own, "tool"), all-own)
	}
	return plain.Count(own, "tool")
}

func (a *app) printProbe(result gateway.ProbeResult) {
	if !result.OK {
		a.say("%s: %s", result.Name, explain(result.Status))
		return
	}
	a.say("%s: answers over %s, and offers %s", result.Name, result.Transport, offered(result))
	for _, tool := range result.ToolList {
		switch {
		case tool.Withheld != "":
			a.say("  %s is withheld. %s", tool.Name, tool.Withheld)
		case tool.Included:
			a.say("  %s", tool.Exposed)
		}
	}
	for _, prompt := range result.Prompts {
		a.say("  prompt %s", prompt.Exposed)
	}
	for _, resource := range append(result.Resources, result.Templates...) {
		a.say("  resource %s", resource.Exposed)
	}
}

// explain writes a failure with its evidence and its remedy.
func explain(status gateway.Status) string {
	text := string(status.State) + ": " + status.Reason
	for _, more := range []string{status.Detail, status.Remedy} {
		if more != "" {
			text += "\n  " + strings.ReplaceAll(more, "\n", "\n  ")
		}
	}
	return text
}
