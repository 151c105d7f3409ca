// Package cli is the console's commands. All but serve, connect, restore and node run are
// clients of /api/v1, so each has one implementation whether or not a console runs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/home"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/version"
)

// Program is what the commands need from the process around them.
type Program struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Serve runs a console until ctx ends.
	Serve func(ctx context.Context, h home.Home, options ServeOptions) error
	// Node runs a node until ctx ends.
	Node func(ctx context.Context, h home.Home, options NodeOptions) error
	// Embed opens a console inside this process, for one command. The caller holds the folder's lock.
	Embed func(ctx context.Context, h home.Home) (handler http.Handler, shut func(), err error)
	// HasData reports whether the folder, or else the environment, has a database to open.
	HasData func(h home.Home) bool
	// Restore fills the folder, or the database that the environment names, from a backup.
	Restore func(ctx context.Context, h home.Home, backup io.Reader, overwrite bool) (gateway.Restored, error)
}

// app is one run of a command.
type app struct {
	Program
	json   bool
	client *client
	// serving holds the flags of serve.
	serving ServeOptions
	// needsData is set by a command for which a new, empty console would be a wrong answer.
	needsData bool
	// stdinRead is set once stdin has been used up.
	stdinRead bool
}

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

// Run runs a command line, and returns the exit code: 1 if the command failed, 2 if it was misused.
func Run(ctx context.Context, program Program, args []string) int {
	a := &app{Program: program}
	defer a.disconnect()
	root := a.rootCommand()
	root.SetArgs(args)
	ran := false
	root.PersistentPreRunE = func(c *cobra.Command, _ []string) error {
		err := c.ValidateFlagGroups() // cobra would do it later, and it would not count as misuse
		ran = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	known, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ran:
		known = fault.New(fault.Invalid, "%v\n%s", err, usageHint(command, args))
		a.json = slices.Contains(args, "--json")
	case !ok:
		known = fault.New(fault.Unavailable, "%v", err)
	}
	if errors.Is(err, errReported) {
		return 1
	} else if a.json {
		_ = a.printJSON(api.Failure{Error: known})
	}
	if a.serving.LogsJSON() {
		slog.New(slog.NewJSONHandler(a.Stderr, nil)).Error("cannot serve", "error", known.Error())
	} else {
		fmt.Fprintln(a.Stderr, "console:", plain.Text(known.Error()))
	}
	if !ran {
		return 2
	}
	return 1
}

// usageHint follows a command line that is wrong.
func usageHint(c *cobra.Command, args []string) string {
	if !c.HasSubCommands() {
		return fmt.Sprintf("Usage: %s\nRun `%s --help` for examples.", c.UseLine(), c.CommandPath())
	} else if meant, _, err := c.Find([]string{"mcp", optional(args, 0)}); err == nil && !c.HasParent() && !meant.HasSubCommands() {
		return fmt.Sprintf("Did you mean `%s`?", meant.CommandPath())
	}
	return fmt.Sprintf("Run `%s --help` for usage.", c.CommandPath())
}

func (a *app) rootCommand() *cobra.Command {
	root := a.serveCommand()
	root.Use, root.Short = "console", "Connect MCP servers once, and lend their tools to any agent"
	root.Long = root.Short + ".\n\nWith no command, it starts the console, as `console serve` does."
	root.Args, root.Version, root.SilenceErrors, root.SilenceUsage = nil, version.Number, true, true
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.AddCommand(
		a.serveCommand(),
		a.loginLinkCommand(),
		a.mcpCommand(),
		a.sessionCommand(),
		a.explainCommand(),
		a.approvalsCommand(),
		a.usersCommand(),
		a.nodeCommand(),
		a.connectCommand(),
		a.agentsCommand(),
		a.callsCommand(),
		a.skillCommand(),
		a.eventsCommand(),
		a.configCommand(),
		a.secretsCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.statusCommand(),
		a.doctorCommand(),
		a.versionCommand(),
	)
	a.addCompletions(root)
	return root
}

// group makes a command that only holds others, and refuses a name that is none of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: noUnknownCommand, SuggestionsMinimumDistance: 2, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	// Nobody remembers which are plural.
	if singular, plural := strings.CutSuffix(use, "s"); plural {
		command.Aliases = []string{singular}
	} else if use != "mcp" && use != "config" {
		command.Aliases = []string{use + "s"}
	}
	command.AddCommand(commands...)
	return command
}

func noUnknownCommand(c *cobra.Command, args []string) error {
	err := cobra.NoArgs(c, args)
	if near := c.SuggestionsFor(optional(args, 0)); err != nil && len(near) > 0 {
		return fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
	}
	return err
}

func (a *app) loginLinkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "login-link [USER]", Short: "Print a one-time link for choosing a password and signing in", Args: cobra.MaximumNArgs(1),
		Example: "  console login-link\n  console login-link maria",
		RunE: func(c *cobra.Command, args []string) error {
			link, err := call[api.Link](c.Context(), a, http.MethodPost, "/login-links", api.LinkRequest{User: optional(args, 0)})
			return a.report(link, err, func() { a.say("%s", link.URL) })
		},
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Example: "  console version",
		RunE: func(*cobra.Command, []string) error {
			return a.report(map[string]string{"version": version.Number}, nil, func() { a.say("%s %s", version.Name, version.Number) })
		},
	}
}

func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
