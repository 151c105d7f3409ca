package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	for open := (&app{}).rootCommand().Commands(); len(open) > 0; open = append(open[1:], open[0].Commands()...) {
		if c := open[0]; !c.HasSubCommands() && !strings.Contains(c.Example, c.CommandPath()) {
			t.Errorf("%q has no example in its help", c.CommandPath())
		}
	}
}

func TestEveryCommandTakesJSON(t *testing.T) {
	for open := []*cobra.Command{(&app{}).rootCommand()}; len(open) > 0; open = append(open[1:], open[0].Commands()...) {
		if err := open[0].ParseFlags([]string{"--json"}); err != nil {
			t.Errorf("%s: %v", open[0].CommandPath(), err)
		}
	}
}
