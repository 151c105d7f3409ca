package cli

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/foreign"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) mcpImportCommand() *cobra.Command {
	var request gateway.ImportRequest
	var format string
	var inputs []string
	var yes bool
	command := &cobra.Command{
		Use: "import [FILE | -]", Short: "Add the servers of another program's config file", Args: cobra.MaximumNArgs(1),
		Long: "Add the servers of another program's config file, with their filters, rules and timeouts.\n\n" +
			"It shows what will run and asks before it saves. Servers that are here already stay as they are.\n" +
			"With no file, it lists the files that it finds in their usual places.",
		Example: `  console mcp import ~/.openclaw/openclaw.json
  console mcp import ~/.cursor/mcp.json --dry-run
  console mcp import .vscode/mcp.json --only search --input "api-key=$SEARCH_KEY" --disabled --yes`,
		RunE: func(c *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				return a.listFound(c.Context())
			}
			if request.File, err = a.readImport(args[0]); err != nil {
				return fault.New(fault.Invalid, "%w", err)
			}
			request.File.Format, request.Answers = format, map[string]string{}
			for _, input := range inputs {
				id, value, ok := strings.Cut(input, "=")
				if request.Answers[id] = value; !ok {
					return fault.Field("input", "--input takes ID=VALUE.")
				}
			}
			return a.runImport(c.Context(), request, yes)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&request.DryRun, "dry-run", false, "show what would be imported, and change nothing")
	flags.BoolVar(&request.Disabled, "disabled", false, "add every server switched off, so that nothing starts")
	flags.BoolVarP(&yes, "yes", "y", false, "import without asking")
	flags.StringArrayVar(&request.Only, "only", nil, "import this server and not the others; can be repeated")
	flags.StringArrayVar(&inputs, "input", nil, "a value that the file asks for, as ID=VALUE; can be repeated")
	flags.StringVar(&format, "from", "", "the file's format, if it is not detected: "+strings.Join(foreign.FormatIDs(), ", "))
	_ = command.RegisterFlagCompletionFunc("from", cobra.FixedCompletions(foreign.FormatIDs(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) listFound(ctx context.Context) error {
	found, err := call[api.FoundConfigs](ctx, a, http.MethodGet, "/import/found", nil)
	return a.report(found, err, func() {
		table(a, found.Configs, "No other program's servers were found in the usual places. Name a file to import.", "PROGRAM\tFILE\tSERVERS",
			func(f gateway.FoundConfig) []any { return []any{f.Program, f.Path, strings.Join(f.Servers, ", ")} })
	})
}

func (a *app) readImport(path string) (foreign.File, error) {
	if path != "-" {
		return foreign.Load(path)
	}
	data, err := io.ReadAll(io.LimitReader(a.Stdin, foreign.MaxBytes+1))
	if err != nil {
		return foreign.File{}, err
	}
	return foreign.NewFile("", data)
}

func (a *app) runImport(ctx context.Context, request gateway.ImportRequest, yes bool) error {
	send := func(dryRun bool) (gateway.ImportResult, error) {
		r := request
		r.DryRun = dryRun
		return call[gateway.ImportResult](ctx, a, http.MethodPost, "/import", r)
	}
	result, err := send(request.DryRun || !yes)
	if err != nil {
		return err
	}
	stdin, isFile := a.Stdin.(*os.File)
	undecided := result.DryRun && !request.DryRun && result.Added > 0
	asks := undecided && isFile && term.IsTerminal(int(stdin.Fd())) && !a.json
	if asks && len(result.Inputs) > 0 {
		if err := a.askInputs(stdin, result.Inputs, request.Answers); err != nil {
			return err
		} else if result, err = send(true); err != nil {
			return err
		}
	}
	if !a.json {
		a.showImport(result)
	}
	if asks {
		answer, err := a.askLine(stdin, "Import "+plain.Count(result.Added, "server")+"? [y/N] ", false)
		if err != nil || !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
			return fault.New(fault.Invalid, "Nothing was imported.")
		} else if result, err = send(false); err != nil {
			return err
		}
	} else if undecided {
		return fault.New(fault.Invalid, "Nothing was imported. Add --yes to import, or --dry-run to only look.")
	}
	if len(result.Servers) == 0 {
		return fault.New(fault.Invalid, "No server in the file can be imported. %s: %s", result.Skipped[0].Name, result.Skipped[0].Why())
	}
	return a.report(result, nil, func() { a.concludeImport(result) })
}

func (a *app) askInputs(terminal *os.File, inputs []*foreign.Input, answers map[string]string) (err error) {
	for _, input := range inputs {
		if err == nil && !input.Given {
			answers[input.ID], err = a.askLine(terminal, plain.Line(input.Description, 200)+" (empty to set it later): ", input.Secret)
		}
	}
	return err
}

// askLine reads the terminal in raw mode, in which Ctrl-C ends the read and the echo is restored.
func (a *app) askLine(terminal *os.File, prompt string, unseen bool) (string, error) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }()
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{terminal, a.Stderr}, prompt)
	if unseen {
		return line.ReadPassword(prompt)
	}
	return line.ReadLine()
}
