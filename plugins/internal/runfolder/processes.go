package runfolder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// killDelay is how long processes have between TERM and KILL.
const killDelay = 5 * time.Second

// run is what is known of a script that may still be running.
type run struct {
	folder string
	// session is 0 if it is not known.
	session int
	// recent tells that the session's id cannot have passed to another since.
	recent bool
}

type process struct{ id, parent, session int }

func (p process) file(name string) string { return filepath.Join("/proc", strconv.Itoa(p.id), name) }

// living lists the processes that have not exited. It is empty on a system with no /proc.
func living() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p, state, group := process{id: id}, "", 0
		status, _ := os.ReadFile(p.file("stat"))
		afterName := status[bytes.LastIndexByte(status, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &group, &p.session); err == nil && state != "Z" {
			all = append(all, p)
		}
	}
	return all
}

func (p process) mentions(folder string) bool {
	environment, _ := os.ReadFile(p.file("environ"))
	return bytes.Contains(environment, []byte(folder))
}

// sessions is a set of sessions' ids. A process group would be too narrow: timeout, for one,
// gives its command another.
type sessions map[int]bool

func sessionsOf(runs []run, all []process) sessions {
	found, inputs, doubtful := sessions{}, map[string]bool{}, map[int]string{}
	for _, r := range runs {
		inputs[filepath.Join(r.folder, inputFile)] = true
		if r.session > 1 && r.recent {
			found[r.session] = true
		} else if r.session > 1 {
			doubtful[r.session] = r.folder
		}
	}
	for _, p := range all {
		input, _ := os.Readlink(p.file("fd/0"))
		if folder := doubtful[p.session]; inputs[input] || folder != "" && p.mentions(folder) {
			found[p.session] = true
		}
	}
	return found
}

// members returns the sessions' processes, having added the sessions that those have begun, as su does.
func (s sessions) members(all []process) (ids []int) {
	member := map[int]bool{}
	for grown := true; grown; {
		grown = false
		for _, p := range all {
			if !member[p.id] && (s[p.session] || member[p.parent]) {
				member[p.id], s[p.session], grown = true, true, true
				ids = append(ids, p.id)
			}
		}
	}
	return ids
}

// targets returns what is left to signal. With no /proc, that is each session's first process group.
func (s sessions) targets() (ids []int) {
	if all := living(); len(all) > 0 {
		return s.members(all)
	}
	for session := range s {
		if syscall.Kill(-session, 0) == nil {
			ids = append(ids, -session)
		}
	}
	return ids
}

// Session is one that has no Folder.
type Session struct {
	ID int
	// Mention is "" if the id cannot have passed to another. Otherwise it is a text in the members' variables.
	Mention string
}

// EndSessions is Folder.End for such sessions.
func EndSessions(all ...Session) {
	var runs []run
	for _, s := range all {
		runs = append(runs, run{folder: s.Mention, session: s.ID, recent: s.Mention == ""})
	}
	if len(runs) > 0 {
		end(runs)
	}
}

// end sends TERM, and KILL to what is left after killDelay.
func end(runs []run) {
	doomed, began := sessionsOf(runs, living()), time.Now()
	left := doomed.targets()
	send(syscall.SIGTERM, left)
	// What is stuck in the kernel, or is not ours to signal, is given up after another second.
	for len(left) > 0 && time.Since(began) < killDelay+time.Second {
		time.Sleep(max(5*time.Millisecond, time.Since(began)/10))
		left = doomed.targets()
		if time.Since(began) >= killDelay {
			send(syscall.SIGKILL, left)
		}
	}
}

// send reaches through sudo what a script has started through sudo.
func send(signal syscall.Signal, ids []int) {
	var privileged []string
	for _, id := range ids {
		if errors.Is(syscall.Kill(id, signal), syscall.EPERM) {
			privileged = append(privileged, strconv.Itoa(id))
		}
	}
	if len(privileged) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		words := append([]string{"-n", "kill", "-" + strconv.Itoa(int(signal)), "--"}, privileged...)
		_ = exec.CommandContext(ctx, "sudo", words...).Run() // there is nothing else to try
	}
}
