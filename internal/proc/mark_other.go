//go:build unix && !linux

package proc

import "os/exec"

// Only on Linux can the limits of another process be read, so here none is marked.
type mark uint64

func newMark() mark { return 0 }

func (mark) start(cmd *exec.Cmd) error { return cmd.Start() }

func (mark) outside(int) bool { return false }
