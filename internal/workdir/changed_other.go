//go:build !linux

package workdir

import (
	"io/fs"
	"syscall"
	"time"
)

func changedAt(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
