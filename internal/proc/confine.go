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
var consoleFiles = regexp.MustCompile(`^(console\.json|console\.db.*|secret\.key|cli-token|replaced-.*)$`)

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
	// Gap is why the home folder is not hidden as a whole, if it is not.
	Gap string
	// Given is the folder in the server's arguments that leads through that gap, if any.
	Given string
}

// Hides reports whether anything is hidden. The child then cannot gain rights, as by sudo.
func (c Confinement) Hides() bool { return c.hidden != nil }

func (c Confinement) String() string {
	if c.Gap == "" {
		return "with the console's files hidden"
	}
	return "with the console's files in sight, as " + c.Gap
}

// ExposedError refuses a server that would have the console's files among those of its tools.
type ExposedError struct{ Confinement }

func (e *ExposedError) Error() string {
	return "It is given a folder that holds the console's key and rules, and " + e.Gap
}

// RemedyExposed is the next step after an ExposedError.
const RemedyExposed = "Give it a narrower folder, or move the console's files with CONSOLE_HOME. If all who use it may act as admins, set unconfined."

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
		c.Gap = "it is set to run unconfined"
	} else if slices.Contains(launchers, program) {
		c.Gap = "they cannot be hidden from what " + program + " starts"
	} else if err := canHide(); errors.Is(err, errCannotHide) {
		c.Gap = err.Error()
	} else if err != nil {
		return c, err
	} else if c, err = hide(realHome, strings.ReplaceAll(pathsOf(path, realPath, e), home, realHome)); err != nil {
		return c, err
	}
	if c.Gap != "" && program != "ssh" { // whose paths are another machine's
		c.Given = holderOf(realHome, e)
	}
	if c.Given != "" && !e.Unconfined {
		return c, &ExposedError{c}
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
			return Confinement{hidden: files, Gap: "it works beside them, where they cannot all be hidden"}, err
		}
	}
	return Confinement{hidden: []string{home}, kept: folders}, err
}

// holderOf returns the home folder, or one above it, if an argument names it: as DIR, --root=DIR, DIR:/data or src=DIR,dst=/data.
func holderOf(home string, e *config.Entry) string {
	for _, argument := range e.Args {
		for _, part := range append(strings.FieldsFunc(argument, func(r rune) bool { return r == '=' || r == ',' }), argument) {
			volume := filepath.VolumeName(part)
			rest, _, _ := strings.Cut(part[len(volume):], ":")
			if given := volume + rest; holds(given, e.Cwd, home) {
				return given
			}
		}
	}
	return ""
}

func holds(folder, cwd, home string) bool {
	if strings.HasPrefix(folder, ".") {
		folder, _ = filepath.Abs(filepath.Join(cwd, folder))
	}
	return filepath.IsAbs(folder) && config.Within(filepath.Join(home, "console.json"), folder)
}
