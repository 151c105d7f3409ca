package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/store/storetest"
)

func (c *console) key() string {
	key, err := os.ReadFile(filepath.Join(c.home, "secret.key"))
	must(c.t, err)
	return strings.TrimSpace(string(key))
}

func TestBackupIsPrivateAndRestoreIsCareful(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{})
	c.run("secrets", "set", "token", "a-stored-secret")
	model.will(says("noted"))
	c.talk().say("a-pasted-secret")
	draft := c.document() + " // a-typed-secret\n}"
	c.writeDocument(draft)

	file := filepath.Join(t.TempDir(), "monday.backup")
	mustHold(t, c.invite("ada", "").refused("backup", file), "Only an admin")
	mustHold(t, c.run("backup", file), "which is not in it")
	mustHold(t, c.refused("backup", file), "--overwrite")
	mustHold(t, c.refused("backup", filepath.Dir(file)), "not a regular file")
	must(t, os.Chmod(file, 0o644))
	mustHold(t, c.run("backup", file, "--overwrite", "--json")+c.run("events"), `"bytes"`, "Took a backup")
	content, err := os.ReadFile(file)
	must(t, err)
	mustNotHold(t, string(content), "-secret", c.key(), "\x1f\x8b\x08\x00")
	beside, _ := os.ReadDir(filepath.Dir(file))
	if info, _ := os.Stat(file); info.Mode().Perm() != 0o600 || len(beside) != 1 {
		t.Fatal(info.Mode(), beside)
	}
	mustHold(t, c.refused("restore", file, "--overwrite"), "a console already runs")

	fresh := newConsole(t, nil)
	mustHold(t, fresh.refused("backup", file, "--overwrite"), "has no database")
	mustHold(t, fresh.refused("restore", file), "secret.key is missing")
	mustHold(t, fresh.refused("restore", c.documentPath()), "not a backup")
	fresh.env = []string{"CONSOLE_SECRET_KEY=" + storetest.Key}
	mustHold(t, fresh.refused("restore", file), "CONSOLE_SECRET_KEY is not the key")
	if left, _ := os.ReadDir(fresh.home); len(left) != 1 {
		t.Fatal("more than the lock was left:", left)
	}

	c.stop()
	must(t, os.WriteFile(filepath.Join(c.home, "console.db"), []byte("damaged"), 0o600))
	mustHold(t, c.refused("restore", file), "already holds", "--overwrite")
	aside := fromJSON[struct{ SetAside string }](t, c.run("restore", file, "--overwrite", "--json")).SetAside
	if old, err := os.ReadFile(filepath.Join(aside, "console.db")); string(old) != "damaged" || c.document() != draft {
		t.Fatal(string(old), err, c.document())
	}
	c.start()
	c.await("m", "connected") // by the last good revision
	mustHold(t, c.run("secrets", "list")+c.api("GET", "/chats", nil), "token", "a-pasted-secret")
}

func TestBackupIsPipedIntoPostgresWhileCallsGoOn(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	c.await("m", "connected")
	cl, answered := c.client(modern), 20
	for range answered {
		cl.call("m__echo", nil)
	}
	backup := c.command(t.Context(), "backup", "-")
	shared := newConsole(t, nil, "CONSOLE_SECRET_KEY="+c.key(), "CONSOLE_DATABASE_URL="+storetest.URL(t))
	restore := shared.command(t.Context(), "restore", "-")
	var err error
	restore.Stdin, err = backup.StdoutPipe()
	must(t, err)
	must(t, backup.Start())
	done := make(chan string, 1)
	go func() {
		output, err := restore.CombinedOutput()
		done <- fmt.Sprintf("%s%v %v", output, err, backup.Wait())
	}()
	for len(done) == 0 {
		mustHold(t, cl.call("m__echo", nil), `"echo"`)
	}
	mustHold(t, <-done, "Restored the backup", "<nil> <nil>")
	if got := shared.countCalls(); got < answered || got > c.countCalls() {
		t.Fatalf("%d calls were restored", got)
	}
}

func TestReplicasFolderOpensSQLiteOnlyAfterARestore(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil, "CONSOLE_DATABASE_URL="+storetest.URL(t), "CONSOLE_SECRET_KEY="+storetest.Key)
	file := filepath.Join(t.TempDir(), "back.backup")
	c.run("session", "create", "laptop")
	c.run("backup", file)
	c.stop()

	c.env = []string{"CONSOLE_SECRET_KEY=" + storetest.Key}
	mustHold(t, c.refused("session", "list"), "set CONSOLE_DATABASE_URL")
	mustHold(t, c.refused("serve", "--listen", "127.0.0.1:0"), "set CONSOLE_DATABASE_URL")
	c.run("restore", file)
	mustHold(t, c.run("session", "list"), "laptop")
}
