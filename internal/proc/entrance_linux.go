package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// entrance is the name under which this program runs in a child's new mount namespace, as Go
// can mount nothing between fork and exec. Its arguments are the hidden paths, the kept ones and the
// command, with an empty one between each list and the next.
const entrance = "mcp-console-confine"

// entranceError is what it reports on descriptor 3.
type entranceError struct {
	Text  string
	Errno syscall.Errno
}

func (e *entranceError) Error() string { return e.Text }
func (e *entranceError) Unwrap() error { return e.Errno }

// Capabilities belong to a thread, and init stays on one.
func init() {
	if len(os.Args) == 0 || os.Args[0] != entrance {
		return
	}
	const reportFD = 3
	syscall.CloseOnExec(reportFD)
	if err := enter(os.Args[1:]); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(entranceError{err.Error(), errno})
		os.Exit(1)
	}
	os.Exit(0)
}

func enter(command []string) error {
	var c Confinement
	for _, list := range []*[]string{&c.hidden, &c.kept} {
		end := slices.Index(command, "")
		*list, command = command[:end], command[end+1:]
	}
	if err := c.mount(); err != nil {
		return fmt.Errorf("hide the console's files: %w", err)
	}
	if err := dropRights(); err != nil || len(command) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", command[0], syscall.Exec(command[0], command, os.Environ()))
}

func (c Confinement) mount() error {
	// The machine's mounts still arrive here, and none of these go back.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	for _, path := range c.hidden {
		if err := cover(path, c.kept); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	// A working folder that is under a cover would still lead, by "..", to what is covered.
	if cwd, err := syscall.Getwd(); err == nil {
		_ = os.Chdir(cwd) // one that the user cannot enter by name is not theirs, and not under the cover
	}
	return nil
}

// cover puts an empty folder, but for those kept, on a folder, and a device that cannot be opened on a file.
func cover(path string, kept []string) error {
	under, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOTDIR) {
		err = unix.Mount("/dev/null", path, "", unix.MS_BIND, "")
	} else if err == nil {
		err = unix.Mount("hidden", path, "tmpfs", 0, "mode=0700")
	}
	for _, folder := range kept {
		if err == nil {
			err = os.Mkdir(folder, 0o700)
		}
		if err == nil {
			err = unix.Mount(fmt.Sprintf("/proc/self/fd/%d%s", under, folder[len(path):]), folder, "", unix.MS_BIND|unix.MS_REC, "")
		}
	}
	if err != nil {
		return err
	}
	// A write must fail, and not vanish with the child.
	return unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NODEV|unix.MS_NOSUID|unix.MS_NOEXEC, "")
}

// dropRights gives up those that could lift a cover, or look past it through the console's entry in /proc.
func dropRights() error {
	for _, right := range []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_PERFMON} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, right, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) { // which the kernel lacks
			return err
		}
	}
	// With no inheritable rights, exec gives root those of the bounding set, and others none.
	header, rights := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &rights[0]); err != nil {
		return err
	}
	rights[0].Inheritable, rights[1].Inheritable = 0, 0
	return unix.Capset(&header, &rights[0])
}
