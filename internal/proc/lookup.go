package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// NotFoundError says where a command was looked for.
type NotFoundError struct {
	Command string
	Path    string
	// Elsewhere is the same command in a usual place that Path lacks, if any.
	Elsewhere string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("%q was not found in PATH (%s)", e.Command, e.Path)
}

// usualPlaces are where installers put launchers that a service's PATH tends to miss.
var usualPlaces = []string{
	"~/.local/bin", "~/.cargo/bin", "~/.bun/bin", "~/.deno/bin", "~/.volta/bin", "~/go/bin", "~/.asdf/shims",
	"~/.local/share/mise/shims", "~/.nvm/versions/node/*/bin", "~/AppData/Roaming/npm",
	"/usr/local/bin", "/opt/homebrew/bin", "/snap/bin",
}

// Look finds a command as a child with these variables and this folder would.
func Look(command string, own map[string]string, dir string) (string, error) {
	if strings.ContainsRune(filepath.ToSlash(command), '/') {
		return lookAt(command, dir)
	}
	path := os.Getenv("PATH")
	for name, value := range own {
		if strings.EqualFold(name, "PATH") {
			path = value
		}
	}
	if found, ok := lookIn(filepath.SplitList(path), command); ok {
		return found, nil
	}
	var places []string
	home, _ := os.UserHomeDir()
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(strings.Replace(pattern, "~", home, 1))
		places = append(places, matches...)
	}
	elsewhere, _ := lookIn(places, command)
	return "", &NotFoundError{Command: command, Path: path, Elsewhere: elsewhere}
}

func lookIn(folders []string, command string) (string, bool) {
	for _, folder := range folders {
		if found, err := exec.LookPath(filepath.Join(folder, command)); err == nil && filepath.IsAbs(found) {
			return found, true
		}
	}
	return "", false
}

func lookAt(command, dir string) (string, error) {
	if !filepath.IsAbs(command) {
		command = filepath.Join(dir, command)
	}
	command, err := filepath.Abs(command)
	if err != nil {
		return "", err
	}
	found, err := exec.LookPath(command)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", command)
	} else if err != nil {
		return "", fmt.Errorf("%s is not an executable file", command)
	}
	return found, nil
}
