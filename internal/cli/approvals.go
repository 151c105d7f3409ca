package cli

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) approvalsCommand() *cobra.Command {
	return group("approvals", "Answer the calls that wait for approval",
		a.approvalListCommand(),
		a.approvalAllowCommand(),
		&cobra.Command{
			Use: "deny ID", Short: "Refuse a waiting call", Args: cobra.ExactArgs(1),
			Example: "  console approvals deny ID",
			RunE:    func(c *cobra.Command, args []string) error { return a.answer(c, args[0], gateway.Refuse, "Denied") },
		},
		a.grantListCommand(),
		&cobra.Command{
			Use: "revoke ID", Short: "Revoke a saved approval, so that the next call asks again", Args: cobra.ExactArgs(1),
			Example: "  console approvals revoke ID",
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/grants/%s", args[0]), nil)
				return a.confirm(done, err, "Revoked %s.", args[0])
			},
		},
	)
}

func (a *app) approvalListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the waiting calls with their arguments, oldest first", Args: cobra.NoArgs,
		Example: "  console approvals list --json",
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := call[api.Approvals](c.Context(), a, http.MethodGet, "/approvals", nil)
			return a.report(list, err, func() {
				if len(list.Approvals) == 0 {
					a.say("No call is waiting.")
				}
				for _, held := range list.Approvals {
					a.say("%s  %s\nFrom %s (%s), until %s. %s\n%s\n",
						held.ID, held.Tool, held.Session, held.Owner, when(held.Expires), held.Reason, plain.Revealed(held.Readable()))
				}
			})
		},
	}
}

func (a *app) approvalAllowCommand() *cobra.Command {
	var scope gateway.Answer
	command := &cobra.Command{
		Use: "allow ID", Short: "Let a waiting call run",
		Example: "  console approvals allow a_3k2j\n  console approvals allow a_3k2j --scope session",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
			if !slices.Contains([]gateway.Answer{gateway.AllowOnce, gateway.AllowSession, gateway.AllowAlways}, scope) {
				return fault.Field("scope", "--scope is once, session or always")
			}
			return nil
		}),
		RunE: func(c *cobra.Command, args []string) error { return a.answer(c, args[0], scope, "Allowed") },
	}
	command.Flags().StringVar((*string)(&scope), "scope", string(gateway.AllowOnce), "once, session or always; the last two cover any arguments")
	return command
}

func (a *app) answer(c *cobra.Command, id string, answer gateway.Answer, verb string) error {
	done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/approvals/%s", id), api.AnswerRequest{Answer: answer})
	return a.confirm(done, err, "%s %s.", verb, id)
}

func (a *app) grantListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "grants", Short: "List the saved approvals", Args: cobra.NoArgs,
		Example: "  console approvals grants",
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := call[api.Grants](c.Context(), a, http.MethodGet, "/grants", nil)
			return a.report(list, err, func() {
				table(a, list.Grants, "No approvals are saved.", "ID\tTOOL\tOWNER\tSESSION\tAGENT\tAUDIENCE\tGRANTED BY\tAT", func(g gateway.Grant) []any {
					return []any{g.ID, g.Server + "/" + g.Tool, g.Owner, cmp.Or(g.Session, "(any)"), g.Agent, g.Audience, g.GrantedBy, when(g.Created)}
				})
			})
		},
	}
}
