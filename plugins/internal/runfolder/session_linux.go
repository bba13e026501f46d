package runner

import "syscall"

// ownSession also ends the script if we are killed, so that it does not run
// beside the attempt that follows our restart.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
