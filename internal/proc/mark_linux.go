package proc

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// A mark is a huge random value for the soft limit on file locks, which Linux keeps and
// does not enforce. Every descendant inherits it, whatever session it moves to. Unlike a
// variable it outlasts a cleared environment, and no program hands it to a stranger.
// Zero is no mark.
type mark uint64

func newMark() mark { return mark(1<<61 + rand.Uint64N(1<<61)) }

// marking is held while the console itself bears a mark, for a child to inherit.
var marking sync.Mutex

// start starts a command with the mark. Where the hard limit forbids that, it goes without.
func (m mark) start(cmd *exec.Cmd) error {
	marking.Lock()
	defer marking.Unlock()
	var own unix.Rlimit
	if m != 0 && unix.Getrlimit(unix.RLIMIT_LOCKS, &own) == nil && unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: own.Max}) == nil {
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) }()
	}
	return cmd.Start()
}

// outside reports whether a process bears the mark and is not in the group.
func (m mark) outside(group int) bool {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var limit unix.Rlimit
		if pid, err := strconv.Atoi(entry.Name()); err == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && mark(limit.Cur) == m {
			if its, err := unix.Getpgid(pid); err == nil && its != group {
				return true
			}
		}
	}
	return false
}
