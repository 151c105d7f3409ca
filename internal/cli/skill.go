package cli

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) skillCommand() *cobra.Command {
	var session string
	list := &cobra.Command{
		Use: "list", Short: "List the SKILL.md files under skills.paths, and the servers' prompts", Args: cobra.NoArgs,
		Example: "  console skill list\n  console skill list --session laptop --json",
		RunE: func(c *cobra.Command, _ []string) error {
			found, err := call[gateway.SkillList](c.Context(), a, http.MethodGet, "/skills?session="+url.QueryEscape(session), nil)
			return a.report(found, err, func() {
				table(a, found.Skills, "No skills. Add a folder to skills.paths, or a server that has prompts.", "NAME\tSOURCE\tARGUMENTS\tDESCRIPTION",
					func(s gateway.Skill) []any {
						return []any{s.Name, s.Source, usageOf(s.Arguments), plain.Line(s.Description, 80)}
					})
				for _, problem := range found.Problems {
					a.note("Skipped %s: %s", problem.Path, problem.Message)
				}
			})
		},
	}
	list.Flags().StringVar(&session, "session", "", "only what this session may load, by name or id")
	return group("skill", "Show the skills that agents can load", list)
}

func usageOf(arguments []gateway.SkillArgument) string {
	names := make([]string, len(arguments))
	for i, argument := range arguments {
		if names[i] = argument.Name; !argument.Required {
			names[i] = "[" + argument.Name + "]"
		}
	}
	return strings.Join(names, " ")
}
