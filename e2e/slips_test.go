package e2e

import "testing"

func TestSlipsOnTheCommandLineGetTheirRemedy(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	mustHold(t, c.refused("mcp", "lst"), "did you mean", "list")
	mustHold(t, c.refused("mcp", "add", "files", "npx", "-y", "files-mcp"), "put -- before")
	mustHold(t, c.refused("mcp", "add", "files", "npx -y files-mcp"), "each argument by itself")
}
