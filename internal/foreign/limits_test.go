package foreign

import (
	"strings"
	"testing"
)

func TestLimitOfIncludes(t *testing.T) {
	_, write := homeFolder(t)
	write("claw/part.json5", `{a: {command: "x"}}`)
	including := func(count int) error {
		_, err := Read(must(Load(write("claw/openclaw.json", `{mcp: {servers: {$include: [`+strings.Repeat(`"part.json5",`, count)+`]}}}`))))
		return err
	}
	equal(t, including(100), nil)
	mentions(t, including(101), "limit of 100")
}
