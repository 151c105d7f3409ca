package proc

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// consoleFiles match what the console itself keeps in its home folder.
var consoleFiles = regexp.MustCompile(`^(console\.json|console\.db.*|secret\.key|tls\.key|cli-token|replaced-.*)$`)

// launchers have the server run under other rights or by another process, which hiding would break or not reach.
var launchers = []string{"docker", "podman", "nerdctl", "sudo", "doas", "snap", "systemd-run", "ssh"}

// errCannotHide is in the chain of an error that says that this system does not allow hiding.
var errCannotHide = errors.New("this system does not let the console hide them")

// nameGoesOn matches text that makes a longer name of the one before it.
var nameGoesOn = regexp.MustCompile(`^[\w.-]`)

// Confinement says what a child does not see. The zero value hides nothing.
type Confinement struct {
	// hidden folders look empty, but for those kept, and hidden files cannot be opened.
	hidden, kept []string
	// gap is why the home folder is not hidden as a whole, if it is not.
	gap string
}

// Hides reports whether anything is hidden. The child then cannot gain rights, as by sudo.
func (c Confinement) Hides() bool { return c.hidden != nil }

func (c Confinement) String() string {
	if c.gap == "" {
		return "with the console's files hidden"
	}
	return "with the console's files in sight, as " + c.gap
}

// Confine plans how the console's home folder is kept from the server whose executable is at path.
func Confine(home, path string, e *config.Entry) (Confinement, error) {
	realHome, homeErr := filepath.EvalSymlinks(home)
	realPath, pathErr := filepath.EvalSymlinks(path)
	if err := errors.Join(homeErr, pathErr); err != nil {
		return Confinement{}, err
	}
	program := strings.TrimSuffix(filepath.Base(realPath), ".exe")
	var c Confinement
	if e.Unconfined {
		c.gap = "it is set to run unconfined"
	} else if slices.Contains(launchers, program) {
		c.gap = "they cannot be hidden from what " + program + " starts"
	} else if err := canHide(); errors.Is(err, errCannotHide) {
		c.gap = err.Error()
	} else if err != nil {
		return c, err
	} else if c, err = hide(realHome, strings.ReplaceAll(pathsOf(path, realPath, e), home, realHome)); err != nil {
		return c, err
	}
	if c.gap != "" && !e.Unconfined && program != "ssh" { // whose paths are another machine's
		if given := Holder(home, e); given != "" {
			return c, &ExposedError{gap: c.gap, Detail: "It is given: " + given + "\nThe console's files: " + home}
		}
	}
	return c, nil
}

// pathsOf is all the text that may name a file that the server needs.
func pathsOf(path, realPath string, e *config.Entry) string {
	cwd, _ := filepath.Abs(e.Cwd)
	realCwd, _ := filepath.EvalSymlinks(cwd)
	return strings.Join(slices.Concat([]string{path, realPath, realCwd}, e.Args, Environment(e.Env)), "\n")
}

// hide covers the home folder, and keeps its subfolders. A cover takes no new files, so where
// the server's paths lead into the folder itself, each of the console's files is covered instead.
func hide(home, paths string) (Confinement, error) {
	entries, err := os.ReadDir(home)
	var files, folders []string
	for _, entry := range entries {
		if path := filepath.Join(home, entry.Name()); consoleFiles.MatchString(entry.Name()) {
			files = append(files, path)
		} else if entry.IsDir() {
			folders = append(folders, path)
		}
	}
	for _, after := range strings.Split(paths, home)[1:] {
		leadsInto := func(folder string) bool {
			rest, found := strings.CutPrefix(home+after, folder)
			return found && !nameGoesOn.MatchString(rest)
		}
		if leadsInto(home) && !slices.ContainsFunc(folders, leadsInto) {
			return Confinement{hidden: files, gap: "it works beside them, where they cannot all be hidden"}, err
		}
	}
	return Confinement{hidden: []string{home}, kept: folders}, err
}
