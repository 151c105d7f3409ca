package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/internal/chatserver"
	"mcpconsole/internal/wire"
)

// serveFlags say which console `mcp serve` reaches, and as whom.
type serveFlags struct{ url, token, tokenFile, user, passwordFile string }

func (a *app) mcpServeCommand() *cobra.Command {
	var flags serveFlags
	var canApprove bool
	command := &cobra.Command{
		Use: "serve", Short: "Give another MCP client your conversations and approvals, on stdin and stdout", Args: cobra.NoArgs,
		Example: "  console mcp serve\n  console mcp serve --url https://console.example.com --token-file ~/.console-token\n" +
			"  console mcp serve --url https://console.example.com --user ada --password-file ~/.console-password",
		RunE: func(c *cobra.Command, _ []string) error {
			if err := a.connectAs(c.Context(), flags); err != nil {
				return err
			}
			api := func(ctx context.Context, method, route string, body any) (wire.Raw, error) {
				return call[wire.Raw](ctx, a, method, route, body)
			}
			if err := chatserver.Run(c.Context(), api, canApprove, a.Stdin, a.Stdout); c.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	command.Flags().StringVar(&flags.url, "url", "", "the console's URL (default: CONSOLE_URL, or the console running in the home folder)")
	command.Flags().StringVar(&flags.token, "token", "", "API token (default: CONSOLE_TOKEN)")
	command.Flags().StringVar(&flags.tokenFile, "token-file", "", "file that holds the API token")
	command.Flags().StringVar(&flags.passwordFile, "password-file", "", "file that holds the password of --user")
	command.Flags().StringVar(&flags.user, "user", "admin", "whose password --password-file holds")
	command.Flags().BoolVar(&canApprove, "can-approve", false, "take the client's allow as yours, with no person confirming it")
	command.MarkFlagsMutuallyExclusive("token", "token-file", "password-file")
	command.MarkFlagsMutuallyExclusive("token", "token-file", "user")
	command.PreRunE = func(c *cobra.Command, _ []string) error {
		if c.Flags().Changed("user") && flags.passwordFile == "" {
			return errors.New("--user needs --password-file")
		} else if c.Flags().Changed("token") && flags.token == "" {
			return errors.New("--token is empty")
		}
		return nil
	}
	return command
}

// connectAs never falls back to the home folder's credential once another is named, as that one is an admin's.
func (a *app) connectAs(ctx context.Context, flags serveFlags) (err error) {
	secret := flags.token
	if file := cmp.Or(flags.tokenFile, flags.passwordFile); file != "" {
		if secret, err = readCredential(file); err != nil {
			return err
		}
	}
	if address, err := givenURL(flags.url); err != nil {
		return err
	} else if address != "" {
		if secret = cmp.Or(secret, os.Getenv("CONSOLE_TOKEN")); secret == "" {
			return errors.New("a console at a URL needs --token, --token-file or --password-file")
		}
		a.client = &client{http: &http.Client{}, url: address}
	} else if err := a.needRunning(ctx); err != nil {
		return err
	}
	if flags.passwordFile != "" {
		a.client.password = url.UserPassword(flags.user, secret)
	} else if secret != "" {
		a.client.token = strings.TrimSpace(secret)
	}
	return nil
}
