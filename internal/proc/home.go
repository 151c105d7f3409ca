package proc

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// consoleFiles match what the console itself keeps in its home folder.
var consoleFiles = regexp.MustCompile(`^(console\.json|console\.db.*|secret\.key|tls\.key|cli-token|replaced-.*|restoring)$`)

// homeFolder is what the console's home folder holds now.
type homeFolder struct {
	// path has no links in it, nor have files, which are the console's own.
	path  string
	files []string
	// subfolders are the admin's, such as those of agents and skills.
	subfolders []string
}

func readHome(home string) (h homeFolder, err error) {
	if h.path, err = filepath.EvalSymlinks(home); err != nil {
		return h, err
	}
	entries, err := os.ReadDir(h.path)
	for _, entry := range entries {
		path := filepath.Join(h.path, entry.Name())
		target := path
		if entry.Type()&os.ModeSymlink != 0 {
			target, _ = filepath.EvalSymlinks(path)
		}
		if target == "" {
			continue // a link to nothing
		} else if consoleFiles.MatchString(entry.Name()) {
			h.files = append(h.files, target)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() && target != h.path {
			h.subfolders = append(h.subfolders, path)
		}
	}
	return h, err
}

// linked are those of the console's files that links lead to in other folders.
func (h homeFolder) linked() []string {
	return slices.DeleteFunc(slices.Clone(h.files), func(file string) bool { return filepath.Dir(file) == h.path })
}

// isEntered reports whether a path, which need not exist, leads to the folder or into it, but not on into a subfolder.
// outside gathers the paths that lead elsewhere, as most of a server's have the same parents.
func (h homeFolder) isEntered(path string, outside map[string]bool) bool {
	for below := ""; path != filepath.Dir(path) && !outside[path]; below, path = filepath.Base(path), filepath.Dir(path) {
		target, err := filepath.EvalSymlinks(path)
		if target == h.path {
			return !slices.Contains(h.subfolders, filepath.Join(h.path, below))
		} else if err == nil && filepath.Dir(target) == h.path {
			return !slices.Contains(h.subfolders, target)
		}
		outside[path] = true
	}
	return false
}

// absolute gives a path as a child in cwd would take it.
func absolute(path, cwd string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	path, _ = filepath.Abs(path)
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
