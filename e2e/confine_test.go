//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/views"
)

// Rights with which root can start the console, as arguments of setpriv.
const (
	asNobody    = "--reuid 65534 --regid 65534 --clear-groups"
	asContainer = "--bounding-set -sys_admin"
)

// runWith has the console run with fewer rights, and lets it reach the test's folders.
func (c *console) runWith(rights string) {
	if os.Geteuid() != 0 {
		missing(c.t, "root, to give up rights,")
	}
	c.binary = shellScript(c.t, "console", "exec setpriv "+rights+" "+consoleBinary(c.t)+` "$@"`)
	must(c.t, exec.Command("chmod", "a+rx", binDir, filepath.Dir(c.home)).Run())
	if rights == asNobody {
		must(c.t, exec.Command("chown", "-R", "65534", c.home, c.userHome).Run())
	}
}

func shellScript(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o755))
	return path
}

// afterScript is the entry of a mock that first runs some shell.
func afterScript(t testing.TB, text string, more ...object) object {
	return merged(object{"command": shellScript(t, "server", "{ "+text+"\n} >&2\nexec "+build(t, "mcpconsole/e2e/mock/mockserver")+" '{}'")}, more...)
}

// standIn is the entry of a mock under another program's name.
func standIn(t testing.TB, name string, args ...string) object {
	return object{"command": shellScript(t, name, "exec "+build(t, "mcpconsole/e2e/mock/mockserver")+" '{}'"), "args": args}
}

func TestAFileServerGivenEverythingDoesNotSeeTheConsolesFiles(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	around := filepath.Dir(c.home)
	c.writeDocument(withServers(object{"files": object{"command": npmBin(t, "mcp-server-filesystem"), "args": []string{around}}}))
	c.start()
	c.await("files", "connected")
	cl := c.client("2025-11-25")
	at := func(parts ...string) object { return object{"path": filepath.Join(parts...), "content": "{}"} }
	check := func() {
		t.Helper()
		for _, name := range []string{"cli-token", "secret.key", "console.db", "console.json"} {
			mustHold(t, cl.call("files__read_text_file", at(c.home, name)), "ENOENT")
			mustHold(t, cl.call("files__write_file", at(c.home, name)), "EROFS")
		}
	}
	check()
	// Both replace a file, which would shed a cover of its own.
	c.run("mcp", "configure", "files", "--log-payloads")
	c.run("secrets", "rotate-key")
	check()
	cl.call("files__write_file", at(around, "new.json"))
	if text, err := os.ReadFile(filepath.Join(around, "new.json")); string(text) != "{}" {
		t.Errorf("a file beside the home folder has %q: %v", text, err)
	}
	mustHold(t, c.run("doctor"), "files (stdio): no findings")
	_, steps, _ := c.try("mcp", "probe", "files")
	mustHold(t, steps, "with the console's files hidden")

	c.run("mcp", "configure", "files", "--unconfined")
	eventually(t, func() error { return lacks(cl.call("files__read_text_file", at(c.home, "cli-token")), c.adminToken()) })
	mustHold(t, c.run("doctor"), "It runs unconfined and is given "+around)
}

func TestTheConsolesFilesAreHiddenByEveryPath(t *testing.T) {
	t.Parallel()
	for name, rights := range map[string]string{"as started": "", "as another user": asNobody} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newConsole(t, nil, "CONSOLE_MARK=in-the-environment")
			own, link := filepath.Join(c.home, "agents"), filepath.Join(c.userHome, "link")
			must(t, os.Mkdir(own, 0o700))
			must(t, os.Mkdir(filepath.Join(c.home, "replaced-1"), 0o700))
			must(t, os.WriteFile(filepath.Join(c.home, "replaced-1", "console.json"), []byte("the old rules"), 0o600))
			must(t, os.WriteFile(filepath.Join(c.home, "tls.key"), []byte("the TLS key"), 0o600))
			must(t, os.Symlink(c.home, link))
			// Each server writes what it could read to the file that it is given.
			reads := strings.ReplaceAll(`umount -l HOME HOME/cli-token
				for folder in HOME ~/link . .. /proc/$PPID/root/HOME; do cat $folder/cli-token $folder/console.json $folder/tls.key $folder/replaced-1/*; done > "$1"
				grep -ao 'MARK=[a-z-]*' /proc/$PPID/environ >> "$1"; echo "user $(id -u)" >> "$1"`, "HOME", c.home)
			writes := reads + "; echo {} > " + c.documentPath()
			found := map[string]string{"apart": c.userHome + "/apart", "within": own + "/within", "beside": c.home + "/beside", "free": c.userHome + "/free"}
			given := func(name string) object { return object{"args": []string{found[name]}} }
			c.writeDocument(withServers(object{
				"apart":  afterScript(t, writes, given("apart")),
				"within": afterScript(t, writes, given("within"), object{"cwd": own}),
				"beside": afterScript(t, writes, given("beside"), object{"cwd": link}),
				"free":   afterScript(t, reads, given("free"), object{"unconfined": true}),
			}))
			user := os.Geteuid()
			if rights != "" {
				user = 65534
				c.runWith(rights)
			}
			c.start()
			for name, path := range found {
				c.await(name, "connected")
				if text := journal(path).String(); name == "free" {
					mustHold(t, text, c.adminToken(), `"apart"`, "the TLS key", "the old rules", "MARK=in-the-environment")
				} else if text != fmt.Sprintln("user", user) {
					t.Errorf("%s found %q", name, text)
				}
			}
			mustHold(t, c.document(), "apart")
		})
	}
}

func TestWhereFilesCannotBeHiddenAServerGivenThemIsHeld(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	around := filepath.Dir(c.home)
	given := func(argument string, more ...object) object {
		return merged(afterScript(t, ":", more...), object{"args": []string{argument}})
	}
	held := object{
		"above": given(around), "itself": given(c.home), "flag": given("--root=" + around), "root": given("/"), "here": given(".", object{"cwd": around}),
		"volume": given(around + ":/data:ro"), "mount": given("type=bind,src=" + around + ",dst=/data"),
	}
	started := object{
		"narrow": given(c.userHome), "url": given("sqlite:///"), "inner": given("data:" + around), "chosen": given(around, object{"unconfined": true}),
	}
	c.writeDocument(withServers(merged(object{}, held, started)))
	c.runWith(asContainer)
	c.start()
	for name := range held {
		row := c.await(name, "unreachable")
		mustHold(t, row.Reason+row.Detail+row.Remedy, "this system does not let the console hide them", "files: "+c.home, "narrower folder")
		mustNotHold(t, row.Reason, around)
	}
	for name := range started {
		c.await(name, "connected")
	}
	_, steps, _ := c.try("mcp", "probe", "narrow")
	mustHold(t, steps, "with the console's files in sight, as this system does not")
	report, _, _ := c.try("doctor")
	mustHold(t, report, "above (stdio): 1 finding", "holds the console's key and rules", "narrow (stdio): no findings")
}

func TestWhatALauncherStartsIsNotTakenForHidden(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	c.writeDocument(withServers(object{
		"wide": standIn(t, "podman", "run", "-v", filepath.Dir(c.home)+":/data"), "narrow": standIn(t, "podman", "run", "-v", c.userHome+":/data"),
		"remote":  standIn(t, "ssh", "files", "/"),
		"wrapped": object{"command": shellScript(t, "wrapper", "echo 'sudo: /etc/sudo.conf is owned by uid 65534, should be 0' >&2; exit 1")},
	}))
	c.start()
	mustHold(t, c.await("wide", "unreachable").Reason, "cannot be hidden from what podman starts")
	mustHold(t, c.await("wrapped", "unreachable").Remedy, "set unconfined")
	c.await("narrow", "connected")
	c.await("remote", "connected")
}

func TestBrowserLeadsFromAHeldServerToItsChoice(t *testing.T) {
	c, b := signedIn(t, nil)
	c.writeDocument(withServers(object{"files": standIn(t, "podman", "run", "-v", "/:/data")}))
	c.await("files", "unreachable")
	b.open(views.ServerURL("overview", "files"))
	b.waitText("#overview .banner", "narrower folder")
	b.look("overview-exposed")
	b.open(views.DoctorPath)
	b.waitText("main", "narrower folder")
	b.look("doctor-exposed")
	b.open(views.ServerURL("edit", "files"))
	b.clickText("summary", "Advanced")
	b.click("[name=unconfined]")
	b.look("edit-unconfined")
	b.click("#save")
	c.await("files", "connected")
}

func TestANodeHidesItsOwnFiles(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	m := c.startNode("laptop", object{"m": stdioMock(t, mock.Options{})})
	m.writeDocument(withServers(object{"looks": afterScript(t, "echo \"it sees [$(ls "+m.home+")]\"")}))
	m.awaitLog("it sees []")
}
