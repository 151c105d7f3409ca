// Package entrance is what this program runs in a child's new mount namespace, as Go can mount
// nothing between fork and exec. It covers some paths, and then becomes the child's command.
//
// It imports nothing that leads to package unicode. Its init then comes before nearly
// all others, which would add 10 ms to the start of each child.
package entrance

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"
)

const (
	name = "mcp-console-confine"
	// reportFD closes at exec, or takes a failure's errno as one byte, and then its text.
	reportFD = 3
)

// Args starts it. Hidden folders will look empty, but for those kept in the first, and hidden files cannot be opened.
// With no command it only tries that out. Its first extra file must be a pipe to Outcome.
func Args(hidden, kept, command []string) []string {
	return slices.Concat([]string{name}, hidden, []string{""}, kept, []string{""}, command)
}

// Outcome waits until the command runs, or returns why it does not.
func Outcome(report io.Reader) error {
	text, err := io.ReadAll(report)
	if len(text) == 0 {
		return err
	}
	return os.NewSyscallError(string(text[1:]), syscall.Errno(text[0]))
}

// Capabilities belong to a thread, and init stays on one.
func init() {
	if len(os.Args) == 0 || os.Args[0] != name {
		return
	}
	syscall.CloseOnExec(reportFD)
	if step, err := enter(os.Args[1:]); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		_, _ = syscall.Write(reportFD, append([]byte{byte(errno)}, step...))
		os.Exit(1)
	}
	os.Exit(0)
}

func enter(command []string) (step string, err error) {
	var hidden, kept []string
	for _, list := range []*[]string{&hidden, &kept} {
		end := slices.Index(command, "")
		*list, command = command[:end], command[end+1:]
	}
	// The machine's mounts still arrive here, and none of these go back.
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SLAVE, ""); err != nil {
		return "detach from the machine's mounts", err
	}
	for _, path := range hidden {
		if err := cover(path, kept); err != nil {
			return "hide " + path, err
		}
		kept = nil
	}
	// A working folder that is under a cover would still lead, by "..", to what is covered.
	if cwd, err := syscall.Getwd(); err == nil {
		_ = os.Chdir(cwd) // one that the user cannot enter by name is not theirs, and not under the cover
	}
	if err := dropRights(); err != nil || len(command) == 0 {
		return "give up rights", err
	}
	return command[0], syscall.Exec(command[0], command, os.Environ())
}

// cover puts an empty folder, but for those kept, on a folder, and a device that cannot be opened on a file.
func cover(path string, kept []string) error {
	under, err := syscall.Open(path, syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, syscall.ENOENT):
		return nil // such as a journal of the database that has gone meanwhile
	case errors.Is(err, syscall.ENOTDIR):
		err = syscall.Mount("/dev/null", path, "", syscall.MS_BIND, "")
	case err == nil:
		err = syscall.Mount("hidden", path, "tmpfs", 0, "mode=0700")
	}
	for _, folder := range kept {
		if err == nil {
			err = os.Mkdir(folder, 0o700)
		}
		if err == nil {
			err = syscall.Mount("/proc/self/fd/"+strconv.Itoa(under)+folder[len(path):], folder, "", syscall.MS_BIND|syscall.MS_REC, "")
		}
	}
	if err != nil {
		return err
	}
	// A write must fail, and not vanish with the child.
	const sealed = syscall.MS_RDONLY | syscall.MS_NODEV | syscall.MS_NOSUID | syscall.MS_NOEXEC
	return syscall.Mount("", path, "", syscall.MS_REMOUNT|syscall.MS_BIND|sealed, "")
}
