package proc

import (
	"path/filepath"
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

// Holder returns the home folder, or one above it, if an argument names it: as DIR, --root=DIR, DIR:/data or src=DIR,dst=/data.
func Holder(home string, e *config.Entry) string {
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
	} else if !filepath.IsAbs(folder) {
		return false
	}
	home, _ = filepath.EvalSymlinks(home)
	return config.Within(filepath.Join(home, "console.json"), folder)
}
