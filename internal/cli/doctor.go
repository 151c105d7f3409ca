package cli

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/doctor"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) doctorCommand() *cobra.Command {
	return a.checkupCommand(gateway.Checkup{Live: true}, "doctor [SERVER]",
		"Check the configuration, and report the servers that are failing", "  console doctor\n  console doctor --fix")
}

func (a *app) mcpDoctorCommand() *cobra.Command {
	return a.checkupCommand(gateway.Checkup{}, "doctor [NAME]",
		"Check the saved definitions; --probe also connects", "  console mcp doctor\n  console mcp doctor docs --probe")
}

func (a *app) checkupCommand(checkup gateway.Checkup, use, short, example string) *cobra.Command {
	var fix bool
	command := &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.MaximumNArgs(1),
		Long: short + ".\n\nEach finding comes with its remedy. The exit code is 1 if one is an error, and 0 for warnings.",
		RunE: func(c *cobra.Command, args []string) error {
			if checkup.Server = optional(args, 0); fix {
				if err := a.applyFixes(c, checkup.Server); err != nil {
					return err
				}
			}
			d, err := follow[gateway.Diagnosis](c.Context(), a, http.MethodPost, "/doctor", checkup, func(server string) {
				if !a.json {
					a.note("Probed %s.", server)
				}
			})
			return a.judge(d.OK, d, err, func() { a.printDiagnosis(d) })
		},
	}
	command.Flags().BoolVar(&checkup.Probe, "probe", false, "also connect, and list the tools")
	command.Flags().BoolVar(&fix, "fix", false, "first apply the fixes that are safe")
	return command
}

func (a *app) applyFixes(c *cobra.Command, server string) error {
	d, err := call[gateway.Diagnosis](c.Context(), a, http.MethodPost, "/doctor", gateway.Checkup{Server: server})
	for _, f := range d.Findings() {
		if f.Fix == nil {
			continue
		}
		if _, err := call[api.Done](c.Context(), a, http.MethodPost, path("/doctor/fixes/%s", f.ID), nil); err != nil {
			a.note("Not fixed in %s: %v", f.Server, err)
		} else {
			a.note("Fixed in %s: %s.", f.Server, f.Message)
		}
	}
	return err
}

func (a *app) printDiagnosis(d gateway.Diagnosis) {
	if len(d.Issues) > 0 {
		a.say("%s", d.Path)
		a.printFindings(d.Issues)
	}
	for _, s := range d.Servers {
		verdict := plain.Count(len(s.Issues), "finding")
		if len(s.Issues) == 0 {
			verdict = "no findings"
		}
		if s.Answered {
			verdict += "; it answers, with " + plain.Count(len(s.Tools), "tool")
		} else {
			verdict += "; status " + string(s.State)
		}
		a.say("%s (%s): %s", s.Name, s.Transport, verdict)
		a.printFindings(s.Issues)
		for _, tool := range s.Tools {
			a.say("  %s", tool)
		}
	}
	a.say("Checked %s: %s.", plain.Count(len(d.Servers), "server"), plain.Count(len(d.Findings()), "finding"))
}

func (a *app) printFindings(findings []doctor.Finding) {
	const indent = "\n           "
	for _, f := range findings {
		if f.Line > 0 {
			f.Message = fmt.Sprintf("line %d: %s", f.Line, f.Message)
		}
		if f.Fix != nil {
			f.Remedy += " (--fix can do it.)"
		} else if f.Code == string(gateway.AwaitingAuth) {
			f.Remedy += " (" + loginCommand(f.Server) + ")"
		}
		a.say("  %-8s %s%s%s", f.Level, strings.ReplaceAll(f.Message, "\n", indent), indent, f.Remedy)
	}
}
