package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"mcpconsole/internal/bridge"
	"mcpconsole/internal/home"
)

func (a *app) connectCommand() *cobra.Command {
	var url, token, tokenFile string
	command := &cobra.Command{
		Use: "connect", Short: "Speak MCP on stdin and stdout, for a client that can only launch commands", Args: cobra.NoArgs,
		Example: "  CONSOLE_TOKEN=mcc_… console connect",
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if token, err = givenToken(token, tokenFile, "CONSOLE_TOKEN"); err != nil {
				return err
			} else if token == "" {
				return errors.New("set CONSOLE_TOKEN to a session token; `console session create NAME` makes one")
			}
			locate := runningURL
			if base, err := givenURL(url); err != nil {
				return err
			} else if base != "" {
				locate = func() string { return base }
			}
			return bridge.Run(c.Context(), bridge.Options{In: a.Stdin, Out: a.Stdout, Token: token, Locate: locate})
		},
	}
	command.Flags().StringVar(&url, "url", "", "the console's URL (default: CONSOLE_URL, or the console running in the home folder)")
	command.Flags().StringVar(&token, "token", "", "session token (default: CONSOLE_TOKEN)")
	command.Flags().StringVar(&tokenFile, "token-file", "", "file that holds the session token")
	return command
}

// runningURL is looked up again after each failure, as a restarted console may have another port.
func runningURL() string {
	h, err := home.Find()
	if err != nil {
		return ""
	}
	if release, _ := h.TryLock(); release != nil {
		release()
		return ""
	}
	return h.Address()
}
