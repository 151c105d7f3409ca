package upstream

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/proc"
)

// lacksRights matches what sudo, Podman, snap and ssh print in a user namespace.
var lacksRights = regexp.MustCompile(`sudo: |newuidmap|snap-confine|Bad owner or permissions`)

const remedyRights = "It seems to need rights that a server lacks while the console's files are hidden from it. If you trust it with those files, set unconfined: true."

// command is how a stdio server starts on this machine.
type command struct {
	path        string
	confinement proc.Confinement
}

// findCommand checks the working folder, finds the executable, and plans how home is kept from it.
func findCommand(e *config.Entry, home string) (cmd command, err error) {
	if e.Cwd != "" {
		if info, err := os.Stat(e.Cwd); err != nil || !info.IsDir() {
			return cmd, failf(ActionEdit, "Create the folder, or correct cwd.", "The working directory (cwd) %s does not exist", e.Cwd).as(kindDown)
		}
	}
	if cmd.path, err = proc.Look(e.Command, e.Env, e.Cwd); err != nil {
		return cmd, commandFailure(e.Command, err)
	}
	cmd.confinement, err = proc.Confine(home, cmd.path, e)
	if exposed, ok := errors.AsType[*proc.ExposedError](err); ok {
		f := failf(ActionEdit, proc.RemedyExposed, "%v", err)
		f.Detail = exposed.Detail
		return cmd, f.as(kindDown)
	} else if err != nil {
		return cmd, failf(ActionReconnect, "Check the machine's limits, then reconnect.", "The console's files could not be hidden from it: %v", err).as(kindDown)
	}
	return cmd, nil
}

// commandFailure explains why a command could not be found.
func commandFailure(command string, err error) *Failure {
	f := failf(ActionEdit, "Correct the command.", "The command cannot be run: %v", err)
	missing, notInPath := errors.AsType[*proc.NotFoundError](err)
	if notInPath {
		f = failf(ActionEdit, "Install it, or give its absolute path.", "The command %q was not found in PATH", missing.Command)
		f.Detail = "PATH searched: " + missing.Path
	}
	if program, _, hasMore := strings.Cut(command, " "); notInPath && missing.Elsewhere != "" {
		f.Remedy = fmt.Sprintf("It is installed outside the console's PATH. Use %s as the command.", missing.Elsewhere)
	} else if hasMore && !strings.ContainsAny(program, `/\`) {
		f.Remedy = "No shell reads the command. Give the program alone, and each argument by itself."
	}
	return f.as(kindDown)
}
