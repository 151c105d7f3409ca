package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// ExposedError refuses a server that would have the console's files among those of its tools.
type ExposedError struct {
	gap string
	// Detail has the paths, which are for admins.
	Detail string
}

func (e *ExposedError) Error() string {
	return "It is given a folder that holds the console's key and rules, and " + e.gap
}

// RemedyExposed is the next step after an ExposedError.
const RemedyExposed = "Give it a narrower folder, or move the console's files with CONSOLE_HOME. If all who use it may act as admins, set unconfined: true."

// Holder returns a folder that holds the console's files, if an argument names
// it: as DIR, --root=DIR, DIR:/data or src=DIR,dst=/data, also within a line of shell.
func Holder(home string, e *config.Entry) string {
	for _, argument := range e.Args {
		parts := strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune(`=,"'`, r) })
		for _, part := range parts {
			if !exists(part) {
				parts = append(parts, strings.Fields(part)...)
			}
		}
		for _, part := range append(parts, argument) {
			volume := filepath.VolumeName(part)
			rest, _, _ := strings.Cut(part[len(volume):], ":")
			if given := volume + rest; (filepath.IsAbs(given) || strings.HasPrefix(given, ".")) && holds(absolute(given, e.Cwd), home) {
				return given
			}
		}
	}
	return ""
}

func holds(folder, home string) bool {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return false
	}
	h, _ := readHome(home)
	return slices.ContainsFunc(append(h.linked(), filepath.Join(h.path, "console.json")), func(file string) bool { return config.Within(file, folder) })
}
