package cli

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

// loginReport is what login prints as JSON.
type loginReport struct {
	OK     bool   `json:"ok"`
	Server string `json:"server"`
	*gateway.SignInOutcome
}

func (a *app) mcpLoginCommand() *cobra.Command {
	var noBrowser bool
	var code string
	command := &cobra.Command{
		Use: "login NAME", Aliases: []string{"auth"}, Short: "Sign in to a server with OAuth, then probe it", Args: cobra.ExactArgs(1),
		Long: "Sign in to a server with OAuth, then probe it.\n\nIt prints the address at which to approve, and waits for up to 10 minutes. If the browser is on another\n" +
			"machine, paste the address that it ends up at, or give that to a second command with --code.\nIt exits with 1 if the sign-in or the probe fails.",
		Example: `  console mcp login tracker
  console mcp login tracker --no-browser
  console mcp login tracker --code 'http://127.0.0.1:5199/api/mcp/oauth/callback?code=…&state=…'`,
		RunE: func(c *cobra.Command, args []string) (err error) {
			var in gateway.SignIn
			if c.Flags().Changed("code") {
				in, err = a.answerSignIn(c.Context(), args[0], code)
			} else {
				in, err = a.signIn(c.Context(), args[0], !noBrowser)
			}
			if err != nil {
				return err
			}
			return a.reportSignIn(in)
		},
	}
	command.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	command.Flags().StringVar(&code, "code", "", "finish a waiting sign-in with the redirect's URL, or the code in it")
	return command
}

func (a *app) answerSignIn(ctx context.Context, name, answer string) (gateway.SignIn, error) {
	return call[gateway.SignIn](ctx, a, http.MethodPost, path("/servers/%s/login/finish", name), api.SignInAnswer{Answer: answer})
}

func (a *app) signIn(ctx context.Context, name string, openBrowser bool) (gateway.SignIn, error) {
	in, err := call[gateway.SignIn](ctx, a, http.MethodPost, path("/servers/%s/login", name), nil)
	if err != nil {
		return in, err
	}
	a.note("Approve the sign-in to %s at this address:", in.Name)
	if a.json {
		a.note("%s", in.URL)
	} else {
		a.say("%s", in.URL)
	}
	a.note("Waiting. If the browser ends up at a page that does not load, paste that page's address here.")
	if openBrowser {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(in.URL) }() // the address is printed, so no browser is no loss
	}
	go a.readAnswers(ctx, name) // a read of stdin cannot be cancelled, so it ends with the process
	ended, err := call[gateway.SignIn](ctx, a, http.MethodGet, path("/sign-ins/%s", in.ID), nil)
	if err != nil && ctx.Err() != nil {
		err = errors.New("stopped waiting; --code can still finish the sign-in")
	}
	return ended, err
}

// readAnswers passes on what is pasted. The outcome reaches whoever waits for the sign-in.
func (a *app) readAnswers(ctx context.Context, name string) {
	for lines := bufio.NewScanner(a.Stdin); lines.Scan(); {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		in, err := a.answerSignIn(ctx, name, lines.Text())
		if in.Outcome != nil {
			return
		}
		a.note("%v", err)
	}
}

func (a *app) reportSignIn(in gateway.SignIn) error {
	outcome := in.Outcome
	err := a.report(loginReport{outcome.Works, in.Name, outcome}, nil, func() {
		switch {
		case outcome.Works:
			a.say("Signed in to %s. %s", in.Name, outcome.Detail)
		case outcome.SignedIn:
			a.note("Signed in to %s, but the probe failed. %s", in.Name, outcome.Detail)
		default:
			a.note("Not signed in to %s. %s", in.Name, outcome.Detail)
		}
	})
	if err == nil && !outcome.Works {
		return errReported
	}
	return err
}

func (a *app) mcpLogoutCommand() *cobra.Command {
	var request api.LogoutRequest
	command := &cobra.Command{
		Use: "logout NAME", Short: "Delete a server's login, and have the provider revoke it", Args: cobra.ExactArgs(1),
		Example: "  console mcp logout tracker\n  console mcp logout tracker --reset",
		RunE: func(c *cobra.Command, args []string) error {
			done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/servers/%s/logout", args[0]), request)
			return a.confirm(done, err, "Signed out of %s.", args[0])
		},
	}
	command.Flags().BoolVar(&request.Reset, "reset", false, "also forget how the console is registered with the provider")
	return command
}
