package e2e

import (
	"fmt"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/store/storetest"
)

func TestEveryReplicaReachesANode(t *testing.T) {
	t.Parallel()
	database := []string{"CONSOLE_DATABASE_URL=" + storetest.URL(t), "CONSOLE_SECRET_KEY=" + storetest.Key}
	a, b, j := startConsole(t, nil, database...), startConsole(t, nil, database...), newJournal(t)
	m := runMachine(t, newNodeProxy(t, a, b).url, a.nodeToken("laptop"), withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	a.await(onLaptop, "connected")
	b.await(onLaptop, "connected")
	token := a.newToken("roaming")
	viaA, viaB := a.connect(token, modern), b.connect(token, modern)
	viaA.call("laptop_m__remember", object{"text": "one process"})
	mustHold(t, viaB.call("laptop_m__recall", nil), "one process")
	mustHold(t, newConsole(t, nil, database...).run("node", "list", "--json"), `"connected": true`)

	// A replica that comes back has a new id, which the node hears of from the other.
	b.kill()
	mustHold(t, viaA.call("laptop_m__recall", nil), "one process")
	b.start() // its very first call waits for the node
	mustHold(t, viaB.call("laptop_m__recall", nil), "one process")

	b.run("mcp", "reconnect", onLaptop)
	eventually(t, func() error {
		if recalled := viaA.call("laptop_m__recall", nil); recalled != "" {
			return fmt.Errorf("it recalls %q", recalled)
		}
		return nil
	})
	if starts := j.count("start "); starts != 2 {
		t.Fatalf("%d starts", starts)
	}

	a.run("node", "revoke", "laptop")
	viaA.mustList("")
	viaB.mustList("")
	m.awaitRefusal()
	j.awaitRunning(t, 0)

	// A node whose URL leads to one replica only.
	runMachine(t, a.url, a.nodeToken("laptop"), withServers(object{"m": stdioMock(t, mock.Options{})}))
	admin := b.visit()
	eventually(t, func() error {
		return lacks(admin.read(t, "/settings/mcp/server/overview?name="+onLaptop, nil), "The node laptop is connected to another replica")
	})
}
