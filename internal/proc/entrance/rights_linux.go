package entrance

import (
	"syscall"
	"unsafe"
)

// From linux/capability.h.
const (
	capSetPCap   = 8
	capSysPtrace = 19
	capSysAdmin  = 21
	capPerfmon   = 38
	capVersion3  = 0x20080522
)

// Rights are the capabilities that it needs in its namespace.
var Rights = []uintptr{capSysAdmin, capSetPCap}

// dropRights gives up those that could lift a cover, or look past it through the console's entry in /proc.
func dropRights() error {
	for _, right := range []uintptr{capSysAdmin, capSysPtrace, capPerfmon} {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_CAPBSET_DROP, right, 0); errno != 0 && errno != syscall.EINVAL { // which this kernel lacks
			return errno
		}
	}
	// With no inheritable rights, exec gives root those of the bounding set, and others none.
	header := struct{ version, pid uint32 }{version: capVersion3}
	var rights [2]struct{ effective, permitted, inheritable uint32 }
	for _, call := range []uintptr{syscall.SYS_CAPGET, syscall.SYS_CAPSET} {
		if _, _, errno := syscall.RawSyscall(call, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&rights)), 0); errno != 0 {
			return errno
		}
		rights[0].inheritable, rights[1].inheritable = 0, 0
	}
	return nil
}
