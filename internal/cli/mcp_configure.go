package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

// clearFlags are the flags that unset keys.
var clearFlags = []struct {
	name, what string
	keys       []string
}{
	{"clear-tools", "the tool filter", []string{"toolFilter"}},
	{"clear-timeouts", "both timeouts", []string{"requestTimeoutMs", "connectionTimeoutMs"}},
	{"clear-auth", "the OAuth settings", []string{"auth", "oauth"}},
	{"clear-tls", "the TLS settings", []string{"sslVerify", "caCert", "clientCert", "clientKey"}},
}

func (a *app) mcpConfigureCommand() *cobra.Command {
	var flags entryFlags
	var enable, noParallel, probe bool
	command := &cobra.Command{
		Use: "configure NAME", Short: "Change a server's controls, and leave the rest of its entry", Args: cobra.ExactArgs(1),
		Long: "Change a server's controls, and leave the rest of its entry.\n\nAn empty value, such as --approval '', unsets its key. " +
			"To change the command, URL, env or headers, add the server again.",
		Example: "  console mcp configure tracker --approval prompt\n  console mcp configure docs --timeout 20 --pin --probe\n  console mcp configure docs --clear-tools --enable",
		RunE: func(c *cobra.Command, args []string) (err error) {
			patch := &config.Patch{}
			if patch.Set, err = flags.build(c, nil); err != nil {
				return err
			}
			if enable {
				patch.Set.Enabled = &enable
			}
			if noParallel {
				patch.Set.Parallel = new(false)
			}
			for name, key := range controlKeys {
				if c.Flags().Changed(name) {
					patch.Clear = append(patch.Clear, key)
				}
			}
			for _, flag := range clearFlags {
				if given, _ := c.Flags().GetBool(flag.name); given {
					patch.Clear = append(patch.Clear, flag.keys...)
				}
			}
			if given := c.Flags().NFlag(); given == 0 || given == 1 && a.json {
				return fault.New(fault.Invalid, "Say what to change. `console mcp configure --help` lists the flags.")
			}
			draft, outcome := gateway.Draft{Name: args[0], Patch: patch}, ""
			if probe {
				if outcome, err = a.probeDraft(c, draft, "Without --probe it is saved anyway."); err != nil {
					return err
				}
				outcome = " " + outcome
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPost, "/servers", draft)
			return a.confirm(done, err, "Updated %s.%s", args[0], outcome)
		},
	}
	command.Flags().BoolVar(&enable, "enable", false, "switch it on")
	command.Flags().BoolVar(&flags.disabled, "disable", false, "switch it off")
	flags.defineControls(command)
	command.Flags().BoolVar(&noParallel, "no-parallel", false, "queue its calls")
	for _, flag := range clearFlags {
		command.Flags().Bool(flag.name, false, "unset "+flag.what)
	}
	command.Flags().BoolVar(&probe, "probe", false, "save only if the server answers with the new settings")
	command.MarkFlagsMutuallyExclusive("enable", "disable")
	command.MarkFlagsMutuallyExclusive("parallel", "no-parallel")
	return command
}
