package cli

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/diff"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) agentsCommand() *cobra.Command {
	return group("agents", "Look at the agents, and accept their mcp-config.yaml files",
		a.agentListCommand(),
		&cobra.Command{
			Use: "files", Short: "Show each agent file, and what has changed in those that wait", Args: cobra.NoArgs,
			Example: "  console agents files",
			RunE: func(c *cobra.Command, _ []string) error {
				list, err := call[api.AgentFiles](c.Context(), a, http.MethodGet, "/agent-files", nil)
				return a.report(list, err, func() {
					if len(list.Files) == 0 {
						a.say("No agent has an mcp-config.yaml.")
					}
					for _, file := range list.Files {
						a.printAgentFile(file)
					}
				})
			},
		},
		&cobra.Command{
			Use: "accept PATH HASH", Short: "Put an agent file in force, as `console agents files` showed it", Args: cobra.ExactArgs(2),
			Example: "  console agents accept /srv/research/mcp-config.yaml 5c0f3b7e91a24d68b0e7f412",
			RunE: func(c *cobra.Command, args []string) error {
				file := args[0]
				if absolute, err := filepath.Abs(file); err == nil && !isRemote() {
					file = absolute
				}
				done, err := call[api.Done](c.Context(), a, http.MethodPost, "/agent-files/accept", api.Acceptance{Path: file, Hash: args[1]})
				return a.confirm(done, err, "Accepted %s.", file)
			},
		},
	)
}

func (a *app) agentListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the agents with their servers and rules", Args: cobra.NoArgs,
		Example: "  console agents list --json",
		RunE: func(c *cobra.Command, _ []string) error {
			access, err := call[gateway.Access](c.Context(), a, http.MethodGet, "/access", nil)
			agents := access.Policy.Agents
			return a.report(map[string]any{"agents": agents}, err, func() {
				table(a, slices.Sorted(maps.Keys(agents)), "No agents.", "AGENT\tSERVERS\tALLOW\tDENY", func(name string) []any {
					agent, servers := agents[name], "all"
					if agent.Servers != nil {
						servers = fmt.Sprint(agent.Servers)
					}
					return []any{name, servers, strings.Join(slices.Concat(agent.Tools.Allow, agent.Tools.AlsoAllow), " "), strings.Join(agent.Tools.Deny, " ")}
				})
			})
		},
	}
}

func (a *app) printAgentFile(file gateway.AgentFile) {
	// The file's author chose these words, and may not start a line of their own.
	line := func(format, text string) { a.say(format, plain.Line(text, 2000)) }
	a.say("%s is %s. Agents: %s", file.Path, file.State, strings.Join(file.Agents, ", "))
	if file.State == gateway.FileBroken {
		line("  %s", file.Problem)
	}
	for _, warning := range file.Warnings {
		line("  Warning: %s", warning)
	}
	for _, s := range file.Servers {
		if line("  Server %s", s.Name+": "+s.Describe()); s.Changed {
			a.printDiff(s.Before, s.After)
		}
		for _, read := range s.Reads {
			line("    %s", read)
		}
		for _, warning := range s.Warnings {
			line("    Warning: %s", warning)
		}
	}
	if file.State != gateway.FileAccepted && file.State != gateway.FileBroken {
		a.say("To accept what is shown: %s", config.JoinCommand([]string{"console", "agents", "accept", file.Path, file.Hash}))
	}
}

func (a *app) printDiff(before, after []byte) {
	for _, line := range diff.JSON(before, after) {
		a.say("  %s %s", line.Mark, line.Text)
	}
}
