//go:build !linux

package proc

import "os/exec"

func canHide() error { return errCannotHide }

func (Confinement) start(_ *exec.Cmd, begin func() error) error { return begin() }
