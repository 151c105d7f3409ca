package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/oauth"
)

func (a *app) mcpAddCommand() *cobra.Command {
	var flags entryFlags
	var noProbe bool
	draft := gateway.Draft{Again: true}
	command := &cobra.Command{
		Use: "add NAME [URL | -- COMMAND [ARG...]]", Short: "Probe a server, and save it if it answers", Args: cobra.MatchAll(cobra.MinimumNArgs(1), nameFirst),
		Long: "Probe a server, and save it if it answers.\n\nHeader and env values go to the encrypted store, and the document gets a reference.\n" +
			"One of them, or the client secret, may be given as -, which reads it from stdin.\n" +
			"Adding a name again replaces how it connects, and keeps its restrictions and whether it is enabled.",
		Example: `  console mcp add everything -- npx -y @modelcontextprotocol/server-everything
  console mcp add files --command npx --arg -y --arg @modelcontextprotocol/server-filesystem --arg /srv/docs
  console mcp add docs --url https://mcp.example.com/mcp --header 'X-API-Key=${DOCS_KEY}' --include 'search,read_*'
  console mcp add search https://mcp.example.com/mcp --header 'Authorization: Bearer -' < token.txt`,
		RunE: func(c *cobra.Command, args []string) (err error) {
			if draft.Entry, err = flags.build(c, args[1:]); err != nil {
				return err
			}
			if err := a.fillFromStdin(&draft.Entry); err != nil {
				return err
			}
			draft.Name = args[0]
			outcome := "It was not probed."
			if !noProbe && draft.Entry.IsEnabled() {
				if outcome, err = a.probeDraft(c, draft, "--no-probe saves it anyway."); err != nil {
					return err
				}
			}
			if draft.GrantAll && draft.Entry.Command != "" && draft.Entry.Sharing == "" {
				draft.Entry.Sharing = a.askSharing(draft.Name)
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPost, "/servers", draft)
			return a.confirm(done, err, "Saved %s. %s", draft.Name, outcome)
		},
	}
	flags.define(command)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fmt.Errorf("%w. If it is the server's own, put -- before the server's command", err)
		}
		return err
	})
	command.Flags().BoolVar(&noProbe, "no-probe", false, "save without connecting first")
	command.Flags().BoolVar(&draft.GrantAll, "grant-all", false, "open a new server to the team and public audiences too")
	command.Flags().StringArrayVar(&draft.Plain, "plain", nil, plainUsage)
	return command
}

// nameFirst keeps a command's first word, or a URL, from becoming the server's name.
func nameFirst(c *cobra.Command, args []string) error {
	hasTarget := c.Flags().Changed("url") || c.Flags().Changed("command")
	if c.ArgsLenAtDash() == 0 && len(args) > 1 && !strings.HasPrefix(args[0], "-") || len(args) == 1 && !hasTarget && strings.Contains(args[0], "://") {
		return errors.New("give the server a name first")
	}
	return nil
}

// probeDraft returns what to tell the user, or the error that stops the save.
func (a *app) probeDraft(c *cobra.Command, draft gateway.Draft, override string) (string, error) {
	if draft.Entry.Auth == config.AuthOAuth || draft.Entry.OAuth.ClientID != "" && oauth.Possible(&draft.Entry) {
		return signInNext(draft.Name), nil
	}
	result, err := a.probe(c.Context(), draft.Name, "/probe", draft)
	switch {
	case err != nil:
		return "", err
	case result.OK:
		return "It offers " + offered(result) + ".", nil
	case result.Action == gateway.ActionSignIn:
		return signInNext(draft.Name), nil
	}
	return "", fault.New(fault.Unavailable, "%s is %s\nNothing was saved. %s", draft.Name, explain(result.Status), override)
}

func signInNext(name string) string {
	return "It needs a sign-in: run " + loginCommand(name) + "."
}

func loginCommand(name string) string {
	return "`" + config.JoinCommand([]string{"console", "mcp", "login", name}) + "`"
}
