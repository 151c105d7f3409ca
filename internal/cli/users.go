package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

func (a *app) usersCommand() *cobra.Command {
	return group("users", "Manage who may sign in, and their API tokens",
		a.userListCommand(),
		a.userInviteCommand(),
		&cobra.Command{
			Use: "role USER ROLE", Short: "Give a user another role", Args: cobra.ExactArgs(2),
			Example: "  console users role ada admin",
			RunE: func(c *cobra.Command, args []string) error {
				return a.updateUser(c, args[0], gateway.UserChange{Role: args[1]}, "has the role "+args[1])
			},
		},
		a.userSwitchCommand("disable", "Shut a user out, and stop their sessions and API tokens", true),
		a.userSwitchCommand("enable", "Let a disabled user back in, with their sessions and API tokens", false),
		&cobra.Command{
			Use: "reset USER", Short: "End a user's password, and print a link for choosing another", Args: cobra.ExactArgs(1),
			Example: "  console users reset maria",
			RunE: func(c *cobra.Command, args []string) error {
				return a.printLink(call[api.Link](c.Context(), a, http.MethodPost, path("/users/%s/reset", args[0]), nil))
			},
		},
		&cobra.Command{
			Use: "sign-out USER", Short: "End a user's browser sign-ins, links and API tokens", Args: cobra.ExactArgs(1),
			Example: "  console users sign-out maria",
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/users/%s/sign-out", args[0]), nil)
				return a.confirm(done, err, "Signed %s out everywhere. Their MCP clients keep working.", args[0])
			},
		},
		a.userDeleteCommand(),
		a.tokenCommand(),
	)
}

func (a *app) userListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the users", Args: cobra.NoArgs,
		Example: "  console users list",
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := call[api.Users](c.Context(), a, http.MethodGet, "/users", nil)
			return a.report(list, err, func() {
				table(a, list.Users, "No users.", "NAME\tROLE\tSTATUS\tSESSIONS\tADDED", func(u gateway.UserInfo) []any {
					return []any{u.Name, u.Role, u.Standing(), u.Sessions, when(u.Created)}
				})
			})
		},
	}
}

func (a *app) userInviteCommand() *cobra.Command {
	var role string
	command := &cobra.Command{
		Use: "invite NAME", Short: "Add a user, and print the link on which they choose a password", Args: cobra.ExactArgs(1),
		Example: "  console users invite ada\n  console users invite ops@example.com --role admin",
		RunE: func(c *cobra.Command, args []string) error {
			return a.printLink(call[api.Link](c.Context(), a, http.MethodPost, "/users", api.Invitation{Name: args[0], Role: role}))
		},
	}
	command.Flags().StringVar(&role, "role", "member", "admin, member, or a role of the document")
	return command
}

func (a *app) printLink(link api.Link, err error) error {
	return a.report(link, err, func() {
		a.say("%s", link.URL)
		a.note("Send this link to %s. It works once, within %.0f hours.", link.User, auth.LinkLifetime.Hours())
	})
}

func (a *app) userSwitchCommand(verb, short string, disabled bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " USER", Short: short, Args: cobra.ExactArgs(1),
		Example: "  console users " + verb + " maria",
		RunE: func(c *cobra.Command, args []string) error {
			return a.updateUser(c, args[0], gateway.UserChange{Disabled: &disabled}, "is "+verb+"d")
		},
	}
}

func (a *app) updateUser(c *cobra.Command, user string, change gateway.UserChange, outcome string) error {
	done, err := call[api.Done](c.Context(), a, http.MethodPatch, path("/users/%s", user), change)
	return a.confirm(done, err, "%s %s.", user, outcome)
}

func (a *app) userDeleteCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use: "delete USER", Short: "Delete a user with their sessions, chats, tokens and personal logins", Args: cobra.ExactArgs(1),
		Example: "  console users delete maria --yes",
		RunE: func(c *cobra.Command, args []string) error {
			if !yes {
				return fault.New(fault.Invalid, "This deletes the sessions, chats, tokens and personal logins of %s for good. "+
					"Add --yes to go ahead, or keep them with `console users disable`.", args[0])
			}
			done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/users/%s", args[0]), nil)
			return a.confirm(done, err, "Deleted %s. The logs keep what they did.", args[0])
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead, though it cannot be undone")
	return command
}
