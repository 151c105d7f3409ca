package doctor

import (
	"strings"
	"testing"

	"mcpconsole/internal/config"
)

func TestOnlyUnpinnedPackagesAreReported(t *testing.T) {
	for line, unpinned := range map[string]bool{
		"npx -y pkg": true, "npx @scope/pkg@latest": true, "npx pkg@^1.2.3": true, "cmd /c npx.cmd -y pkg": true,
		"uvx --python 3.12 pkg": true, "uvx pkg>=1": true, "pnpm dlx pkg": true, "npx --package=pkg run": true,
		"npx -y @scope/pkg@1.2.3": false, "npx -p pkg@1.2.3 run": false, "npx ./local": false, "uvx pkg[all]==2026.1": false,
		"uvx pkg@1.2": false, "uvx --from pkg==1.0 run": false, "node pkg": false, "npx": false,
	} {
		words, x := strings.Fields(line), &exam{}
		x.provenance(Server{Server: &config.Server{Entry: config.Entry{Command: words[0], Args: words[1:], Env: map[string]string{"API_KEY": "${K}"}}}})
		if (len(x.findings) > 0) != unpinned {
			t.Errorf("%s gave %v", line, x.findings)
		}
	}
}
