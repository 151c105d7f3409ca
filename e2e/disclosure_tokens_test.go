package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"testing"

	"github.com/tiktoken-go/tokenizer"
)

type disclosure struct {
	Mode                                   string
	Tools, DirectTokens, ProgressiveTokens int
}

func (c *console) disclosure(session string) disclosure {
	c.t.Helper()
	return fromJSON[disclosure](c.t, c.api("GET", "/sessions/"+session+"/disclosure", nil))
}

// The real tools are those of the two reference servers, each added three times.
func TestMetaToolsCostFewTokens(t *testing.T) {
	t.Parallel()
	servers := object{}
	for i := range 3 {
		servers[fmt.Sprint("files", i)] = object{"command": npmBin(t, "mcp-server-filesystem"), "args": []string{t.TempDir()}}
		servers[fmt.Sprint("everything", i)] = object{"command": npmBin(t, "mcp-server-everything")}
	}
	c := startConsole(t, withServers(servers))
	for name := range servers {
		c.await(name, "connected")
	}
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	must(t, err)
	count := func(text string) int {
		n, err := codec.Count(text)
		must(t, err)
		return n
	}
	listed := func(cl *client) []json.RawMessage {
		return fromJSON[struct{ Tools []json.RawMessage }](t, cl.result("tools/list", nil)).Tools
	}
	whole := func(cl *client) int {
		return count(toJSON(listed(cl))) + count(fromJSON[struct{ Instructions string }](t, cl.greeting).Instructions)
	}
	direct, progressive := c.connect(c.newToken("direct"), modern), c.progressive("progressive", modern)
	meta, reference := count(toJSON(listed(progressive))), count(toJSON(listed(direct)[:75]))
	t.Logf("the meta-tools are %d tokens, and 75 real tools %d", meta, reference)
	if meta > 500 || meta*20 > reference {
		t.Error("the meta-tools must be 500 tokens at most, and 95% less than the real ones")
	}
	estimate := c.disclosure("direct")
	for guess, exact := range map[int]int{estimate.DirectTokens: whole(direct), estimate.ProgressiveTokens: whole(progressive)} {
		if t.Logf("%d tokens are estimated as %d", exact, guess); math.Abs(float64(guess)/float64(exact)-1) > 0.15 {
			t.Error("that is more than 15% off")
		}
	}
}

func TestTheTokenizerStaysOutOfTheBinary(t *testing.T) {
	t.Parallel()
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "mcpconsole/cmd/console").Output()
	must(t, err)
	mustHold(t, string(packages), "mcpconsole/internal/rank")
	mustNotHold(t, string(packages), "tiktoken")
}
