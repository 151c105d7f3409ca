package proc

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// launchers have the server run under other rights or by another process, which hiding would break or not reach.
var launchers = []string{"docker", "podman", "nerdctl", "sudo", "doas", "snap", "systemd-run", "ssh"}

// runsContainer matches the arguments of a shell or another wrapper that starts a container.
var runsContainer = regexp.MustCompile(`\b(docker|podman|nerdctl) run\b`)

// errCannotHide is in the chain of an error that says that this system does not allow hiding.
var errCannotHide = errors.New("this system does not let the console hide them")

// Confinement says what a child does not see. The zero value hides nothing.
type Confinement struct {
	// hidden folders look empty, but for those kept, and hidden files cannot be opened.
	hidden, kept []string
	// gap is why the console's files are not all hidden for good, if so. Its detail has paths, and is for admins.
	gap, detail string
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
	folder, err := readHome(home)
	if err != nil {
		return Confinement{}, err
	}
	var c Confinement
	launcher := launcherAt(path)
	if e.Unconfined {
		return Confinement{gap: "it is set to run unconfined"}, nil
	} else if launcher != "" {
		c.gap = unreached(launcher)
	} else if err := canHide(); errors.Is(err, errCannotHide) {
		c.gap = err.Error()
	} else if err != nil {
		return c, err
	} else {
		c = folder.hideFrom(path, e)
	}
	if found := runsContainer.FindStringSubmatch(strings.Join(e.Args, " ")); found != nil {
		c.gap = unreached(found[1])
	}
	if c.gap != "" && launcher != "ssh" { // whose paths are another machine's
		if given := Holder(home, e); given != "" {
			return c, &ExposedError{gap: c.gap, Detail: "It is given: " + given + "\nThe console's files: " + home + c.detail}
		}
	}
	return c, nil
}

func unreached(launcher string) string {
	return "they cannot be hidden from what " + launcher + " starts"
}

// launcherAt goes by the program's name and by that of its link's target: Docker's is a link, and a snap's leads to snap.
func launcherAt(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	for _, path := range []string{path, target} {
		if name := strings.TrimSuffix(filepath.Base(path), ".exe"); slices.Contains(launchers, name) {
			return name
		}
	}
	return ""
}

// hideFrom covers the home folder, and keeps its subfolders. A cover takes no new files, so where
// the server's paths lead into the folder itself, each of the console's files is covered instead.
func (h homeFolder) hideFrom(path string, e *config.Entry) Confinement {
	outside := map[string]bool{}
	for _, text := range slices.Concat([]string{".", path}, e.Args, Environment(e.Env)) {
		for _, word := range words(text) {
			if path := absolute(word, e.Cwd); h.isEntered(path, outside) {
				return Confinement{
					hidden: h.files, gap: "it works beside them, where they cannot all be hidden",
					detail: "\nIt works in: " + path + "\nWith its cwd and its own files elsewhere, they would be hidden.",
				}
			}
		}
	}
	c := Confinement{hidden: []string{h.path}, kept: h.subfolders}
	if linked := h.linked(); len(linked) > 0 {
		c.hidden = append(c.hidden, linked...)
		c.gap, c.detail = "one of them is a link to another folder, where it cannot be kept hidden", "\nThe link leads to: "+linked[0]
	}
	return c
}

// words are the parts of an argument or a variable that may be paths, also in JSON or in a line of shell.
func words(text string) []string {
	all := []string{text}
	for _, part := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`=,:;"'`, r) }) {
		if all = append(all, part); !exists(part) {
			all = append(all, strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune(" \t\n<>", r) })...)
		}
	}
	return all
}
