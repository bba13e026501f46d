package datadir

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
)

// addressFile counts only while a daemon holds its lock. So a command never
// sends the token to whoever has the port of a daemon that was killed.
const addressFile = "daemon.url"

// Announce tells commands the URL of the folder's daemon, until it is closed.
// The caller holds the store, and so is the only daemon.
func (d Dir) Announce(url string) (io.Closer, error) {
	file, err := os.OpenFile(d.Path(addressFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err = file.WriteString(url + "\n"); err == nil {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Daemon returns the URL of the daemon that serves the folder, if one does.
func (d Dir) Daemon() (url string, running bool) {
	file, err := os.Open(d.Path(addressFile))
	if err != nil {
		return "", false
	}
	defer file.Close()
	if !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return "", false
	}
	text, err := io.ReadAll(file)
	return strings.TrimSpace(string(text)), err == nil
}
