package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpconsole/e2e/mock"
)

// TestScripts runs each script against a running console, and again with none.
// Scripts find mocks at $MOCK (stdio) and $URL (HTTP), and the document at $DOC.
func TestScripts(t *testing.T) {
	for _, mode := range []string{"running", "stopped"} {
		t.Run(mode, func(t *testing.T) {
			bin, stdio := filepath.Dir(consoleBinary(t)), stdioMock(t, mock.Options{})["command"].(string)
			url := serveHTTP(t, mock.NewHTTP(mock.Options{Tools: []string{
				`{"name":"search","inputSchema":{"type":"object"}}`, `{"name":"read_page","inputSchema":{"type":"object"}}`,
			}})) + "/mcp"
			testscript.Run(t, testscript.Params{
				Dir:       filepath.Join("testdata", "scripts"),
				Condition: func(name string) (bool, error) { return name == mode, nil },
				Setup: func(env *testscript.Env) error {
					// The launchers that the scripts name all start the mock, so nothing is downloaded.
					launchers := filepath.Join(env.WorkDir, "launchers")
					if err := os.Mkdir(launchers, 0o700); err != nil {
						return err
					}
					for _, name := range []string{"npx", "uvx", "node", "python"} {
						if err := os.WriteFile(filepath.Join(launchers, name), fmt.Appendf(nil, "#!/bin/sh\nexec %q '{}'\n", stdio), 0o700); err != nil {
							return err
						}
					}
					path := launchers + string(os.PathListSeparator) + bin + string(os.PathListSeparator) + os.Getenv("PATH")
					c := newConsole(env.T().(testing.TB), nil, "PATH="+path)
					if mode == "running" {
						c.start()
					}
					env.Vars = append(env.Vars, "PATH="+path, "CONSOLE_HOME="+c.home, "DOC="+c.documentPath(), "MOCK="+stdio, "URL="+url, "GORACE=atexit_sleep_ms=0")
					return nil
				},
			})
		})
	}
}
