package runfolder

import "syscall"

// ownSession also ends the script at once if we are killed, so that it begins no further command.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
