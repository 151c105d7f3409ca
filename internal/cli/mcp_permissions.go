package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
)

// permissionFlags describe a change to what one audience may do with a server.
type permissionFlags struct {
	policy.Permission
	approval, sharing string
	tools             []string
	dryRun            bool
}

func (f *permissionFlags) define(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar((*string)(&f.Audience), "audience", "", "personal, team or public")
	flags.StringSliceVar(&f.Grant, "grant", nil, "give the audience these tools; * is a wildcard")
	flags.StringSliceVar(&f.Revoke, "revoke", nil, "take these tools from it")
	flags.BoolVar(&f.Every, "grant-all", false, "give it every tool, also those added later")
	flags.BoolVar(&f.Snapshot, "snapshot", false, "limit it to the tools that it has today (default: for every audience)")
	flags.BoolVar(&f.Close, "close", false, "take the server from it")
	flags.StringVar(&f.approval, "approval", "", "its mode for the server: allow, auto, ask, prompt or deny; empty unsets it")
	flags.StringSliceVar(&f.tools, "tool", nil, "make --approval apply to these tools only")
	flags.StringVar(&f.sharing, "sharing", "", "who shares a process of the server: user, shared or session")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show which sessions would gain or lose tools, and save nothing")
	command.MarkFlagsMutuallyExclusive("close", "grant-all")
}

func (f *permissionFlags) given(c *cobra.Command) bool {
	return slices.ContainsFunc([]string{"grant", "revoke", "grant-all", "snapshot", "close", "approval", "tool", "sharing"}, c.Flags().Changed)
}

func (f *permissionFlags) build(c *cobra.Command, server string) (change gateway.PolicyChange, err error) {
	p := f.Permission
	p.Server, p.Grant, p.Revoke = server, trimmed(p.Grant), trimmed(p.Revoke)
	mode, err := config.ParseMode(f.approval)
	switch setsMode := c.Flags().Changed("approval"); {
	case err != nil:
		return change, err
	case len(f.tools) > 0 && !setsMode:
		return change, fault.New(fault.Invalid, "--tool says what --approval applies to. Give both.")
	case len(f.tools) > 0:
		p.Modes = map[string]config.Mode{}
		for _, tool := range trimmed(f.tools) {
			p.Modes[tool] = mode
		}
	case setsMode:
		p.Approval = &mode
	}
	audiences := []config.Audience{p.Audience}
	if p.Audience == "" {
		if audiences = policy.Audiences; p.Close || p.Every || len(p.Grant)+len(p.Revoke) > 0 || c.Flags().Changed("approval") {
			return change, fault.New(fault.Invalid, "Say for whom, with --audience personal, team or public.")
		}
	}
	for _, p.Audience = range audiences {
		change.Permissions = append(change.Permissions, p)
	}
	if f.sharing != "" {
		change.Sharing = map[string]config.Sharing{server: config.Sharing(f.sharing)}
	}
	return change, nil
}

func (a *app) mcpPermissionsCommand() *cobra.Command {
	var flags permissionFlags
	command := &cobra.Command{
		Use: "permissions [NAME]", Short: "Show or change what each audience may do with the servers", Args: cobra.MaximumNArgs(1),
		Example: "  console mcp permissions\n  console mcp permissions files\n  console mcp permissions files --audience team --grant-all --approval ask --dry-run\n" +
			"  console mcp permissions files --audience personal --tool move_file --approval deny",
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && (flags.given(c) || flags.Audience != ""):
				return fault.New(fault.Invalid, "Name the server.")
			case len(args) == 0:
				return a.showAccess(c)
			case flags.given(c):
				return a.changePermission(c, args[0], &flags)
			}
			return a.showPermissions(c, args[0], flags.Audience)
		},
	}
	flags.define(command)
	return command
}

func (a *app) showAccess(c *cobra.Command) error {
	access, err := call[gateway.Access](c.Context(), a, http.MethodGet, "/access", nil)
	return a.report(access, err, func() {
		table(a, access.Servers, "No MCP servers yet.", "SERVER\tPERSONAL\tTEAM\tPUBLIC", func(s gateway.ServerAccess) []any {
			row := []any{s.Name}
			for _, reach := range s.Audiences {
				row = append(row, s.Describe(reach))
			}
			return row
		})
		for _, doubt := range access.Doubts {
			a.note("Warning: %s", doubt)
		}
	})
}

func (a *app) showPermissions(c *cobra.Command, server string, only config.Audience) error {
	column := slices.Index(policy.Audiences, config.Audience(strings.ToLower(string(only))))
	if only != "" && column < 0 {
		return fault.New(fault.Invalid, "The audience is personal, team or public.")
	}
	p, err := call[gateway.ServerPermissions](c.Context(), a, http.MethodGet, path("/servers/%s/permissions", server), nil)
	return a.report(p, err, func() {
		if column >= 0 {
			table(a, p.ToolList, notListed(p.Name), "TOOL\tVERDICT\tWHY", func(tool gateway.ToolAccess) []any {
				return []any{tool.Name, tool.Audiences[column].Verdict, tool.Audiences[column].Reason}
			})
			return
		}
		table(a, p.ToolList, notListed(p.Name), "TOOL\tPERSONAL\tTEAM\tPUBLIC", func(tool gateway.ToolAccess) []any {
			return []any{tool.Name, tool.Audiences[0].Verdict, tool.Audiences[1].Verdict, tool.Audiences[2].Verdict}
		})
	})
}

func (a *app) changePermission(c *cobra.Command, server string, flags *permissionFlags) error {
	change, err := flags.build(c, server)
	if err != nil {
		return err
	}
	preview, err := call[gateway.PolicyPreview](c.Context(), a, http.MethodPost, "/access/preview", change)
	if err == nil && !flags.dryRun {
		for _, name := range preview.AskSharing {
			if sharing := a.askSharing(name); sharing != "" {
				change.Sharing = map[string]config.Sharing{name: sharing}
			}
		}
		preview, err = call[gateway.PolicyPreview](c.Context(), a, http.MethodPost, "/access", change)
	}
	for _, doubt := range preview.Doubts {
		a.note("Warning: %s", doubt)
	}
	return a.report(preview, err, func() { a.printPreview(preview, flags.dryRun) })
}

func (a *app) printPreview(preview gateway.PolicyPreview, dryRun bool) {
	for _, edit := range preview.Edits {
		a.say("%s %s", map[bool]string{true: "Would change", false: "Changed"}[dryRun], edit)
	}
	for _, effect := range preview.Effects {
		a.say("%s:", strings.Join(effect.Sessions, ", "))
		for _, part := range effect.Parts() {
			a.say("  %s: %s", part.Label, plain.Line(strings.Join(part.Tools, ", "), 2000))
		}
	}
	for _, server := range preview.Stopping {
		a.say("%s is then denied to everyone, and does not run.", server)
	}
	for _, server := range preview.Unlent {
		a.say("The audience gets no tool of %s until its shared login is lent to it, on the server's Sign-in tab.", server)
	}
	if len(preview.Edits) == 0 {
		a.say("That is how it is already.")
	} else if len(preview.Effects) == 0 {
		a.say("No present session gains or loses a tool.")
	}
}

// askSharing asks who shares a process of a server that opens to a second
// audience. With nobody to ask, the default stays, which shares nothing.
func (a *app) askSharing(server string) config.Sharing {
	if stdin, isFile := a.Stdin.(*os.File); !isFile || !term.IsTerminal(int(stdin.Fd())) || a.json {
		a.note("Note: each user and audience gets a process of %s of their own. --sharing shared gives them all the same one.", server)
		return ""
	}
	a.note("%s opens to a second audience. Who shares a process of it?\n  user     one for each user and audience, so that nobody sees another's state\n"+
		"  shared   one for everyone, as a server that owns a file needs\n  session  one for each session", server)
	for lines := bufio.NewScanner(a.Stdin); ; {
		fmt.Fprint(a.Stderr, "Sharing [user]: ")
		lines.Scan()
		switch answer := config.Sharing(strings.TrimSpace(lines.Text())); answer {
		case "":
			return config.SharePerUser
		case config.SharePerUser, config.ShareAll, config.SharePerSession:
			return answer
		}
	}
}
