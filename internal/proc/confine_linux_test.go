package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/internal/config"
)

func TestWhatAChildSeesInEachLayout(t *testing.T) {
	if err := canHide(); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	// The home folder is con, a link to con-data. Each child prints what it can read of the files in ~.
	const layout = `mkdir -p con-data/agents con-data/restoring dot/skills bin "con-data notes"; ln -s con-data con; ln -s ../dot/skills con/skills; ln -s . con/self
		for file in con/secret.key con/restoring/staged con/memory con/agents/agent dot/skills/skill; do basename $file > $file; done
		echo rules > con/console.json; ln -s con-data/memory linked; cp /bin/sh bin/cli; ln -s cli bin/docker`
	const reads = `cd; cat con/secret.key con/self/secret.key con/restoring/staged con/console.json dot/rules con/memory con/agents/agent con/skills/skill`
	const hidden, beside, linkRules = "agent skill", "memory agent skill", "mv con/console.json dot/rules; ln -s ../dot/rules con/console.json"
	for name, c := range map[string]struct {
		more, command, argument, variable, cwd string
		sees, held                             string
	}{
		"given everything":             {argument: "~", sees: hidden},
		"a folder of a longer name":    {argument: "~/con-data notes", sees: hidden},
		"a file in a subfolder":        {argument: "~/con/agents/new", cwd: "~/con/skills", sees: hidden},
		"a variable through a link":    {variable: "~/con/new", sees: beside},
		"a link to its own file":       {argument: "--file=~/linked", sees: beside},
		"a relative path":              {argument: "con-data/memory", cwd: "~", sees: beside},
		"a path in JSON":               {argument: `{"file": "~/con-data/memory"}`, sees: beside},
		"working there":                {cwd: "~/con-data", sees: beside},
		"working there, and given all": {argument: "~", cwd: "~/con", held: "It works in: ~/con\n"},
		"a linked document":            {more: linkRules, sees: hidden},
		"given a linked document":      {more: linkRules, argument: "~/dot", held: "The link leads to: ~/dot/rules"},
		"a launcher that is a link":    {command: "~/bin/docker", argument: "~:/data", held: "what docker starts"},
		"a launcher in a shell":        {argument: "podman run -v ~:/data files", held: "what podman starts"},
	} {
		t.Run(name, func(t *testing.T) {
			user := t.TempDir()
			expand := strings.NewReplacer("~", user).Replace
			setUp := exec.Command("sh", "-ec", layout+"\n"+c.more)
			setUp.Dir = user
			if output, err := setUp.CombinedOutput(); err != nil {
				t.Fatal(err, string(output))
			}
			path := expand(cmp.Or(c.command, "/bin/sh"))
			e := &config.Entry{Args: []string{expand(c.argument)}, Env: map[string]string{"HOME": user, "FILE": expand(c.variable)}, Cwd: expand(c.cwd)}
			confinement, err := Confine(filepath.Join(user, "con"), path, e)
			if exposed, held := errors.AsType[*ExposedError](err); held && c.held != "" && strings.Contains(err.Error()+exposed.Detail, expand(c.held)) {
				return
			} else if err != nil || c.held != "" {
				t.Fatalf("got %+v and %v", confinement, err)
			}
			child, err := Start(path, []string{"-c", reads}, Environment(e.Env), e.Cwd, confinement)
			if err != nil {
				t.Fatal(err)
			}
			defer child.Stop(child.Exited())
			defer child.Stderr.Close()
			defer child.Stdout.Close()
			if read, _ := io.ReadAll(child.Stdout); strings.Join(strings.Fields(string(read)), " ") != c.sees {
				t.Errorf("it read %q, want %q", read, c.sees)
			}
		})
	}
}

func BenchmarkStart(b *testing.B) {
	home := b.TempDir()
	for name, e := range map[string]*config.Entry{"hidden": {}, "unconfined": {Unconfined: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				confinement, err := Confine(home, "/bin/sh", e)
				if err != nil {
					b.Fatal(err)
				}
				child, err := Start("/bin/sh", []string{"-c", "echo; read _"}, nil, "", confinement)
				if err != nil {
					b.Fatal(err)
				} else if _, err := child.Stdout.Read(make([]byte, 1)); err != nil {
					b.Fatal(err)
				}
				b.StopTimer()
				child.Stop(child.Exited())
				_, _ = child.Stdout.Close(), child.Stderr.Close()
				b.StartTimer()
			}
		})
	}
}
