package cli

import (
	"cmp"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/foreign"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

// showImport prints each value on lines of its own making, so that none can pass for another server.
func (a *app) showImport(result gateway.ImportResult) {
	indented := func(label, value string) { a.say("  %s%s", label, strings.ReplaceAll(value, "\n", "\n    ")) }
	a.say("Read as %s.", result.Format.Label)
	for _, s := range result.Servers {
		a.say("\n%s (%s)", s.Name, s.Outcome())
		if indented("", s.Target); s.Status != foreign.New {
			continue
		}
		for _, fact := range s.Facts() {
			indented(fact.Label+": ", fact.Value)
		}
		for _, access := range s.Access {
			indented("", access)
		}
		for _, note := range s.Notes {
			indented("Note: ", note)
		}
	}
	for _, skip := range result.Skipped {
		a.say("\n%s (skipped)", cmp.Or(plain.Line(skip.Name, 200), "The entry"))
		indented("", skip.Why())
	}
	a.say("")
	for _, note := range result.Notes {
		a.say("Note: %s", note)
	}
	for _, input := range result.Inputs {
		if !input.Given && result.DryRun {
			a.say("Needs --input %s: %s", config.JoinCommand([]string{input.ID + "=VALUE"}), plain.Line(input.Description, 200))
		}
	}
}

func (a *app) concludeImport(result gateway.ImportResult) {
	switch count := plain.Count(result.Added, "server"); {
	case result.Added == 0:
		a.say("Nothing to import: the configuration is unchanged.")
	case result.DryRun:
		a.say("Would import %s. Nothing was changed.", count)
	default:
		a.say("Imported %s. `console mcp list` shows how they do.", count)
		for _, s := range result.Servers {
			for _, secret := range s.Missing {
				a.say("%s waits for a value: run `console secrets set %s`.", s.Name, secret)
			}
		}
	}
}
