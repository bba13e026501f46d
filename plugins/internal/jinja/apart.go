package jinja

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Nothing in gonja bounds a value, so 'x' * 10000000000 ends the process that
// renders it. A confined tenant's template gets a process of its own: this
// program, under the name rendererName.
const (
	rendererName = "cfy-go-jinja"
	maxMemory    = 256 << 20
	maxTime      = 30 * time.Second
)

// renderers bounds how many such processes run at once.
var renderers = make(chan struct{}, 4)

// order begins a rendering. Texts travel as bytes, as they need not be UTF-8.
type order struct {
	Name      string
	Source    []byte
	Variables value.Map
}

// message is a renderer's request for the file Wanted, the answer to that, or
// the rendering's outcome.
type message struct {
	Wanted string
	Text   []byte
	Error  string
}

func outcome(text []byte, err error) message {
	if err != nil {
		return message{Error: err.Error()}
	}
	return message{Text: text}
}

func (m message) open() ([]byte, error) {
	if m.Error != "" {
		return nil, errors.New(m.Error)
	}
	return m.Text, nil
}

func renderApart(read readFile, name, source string, variables map[string]any) (string, error) {
	renderers <- struct{}{}
	defer func() { <-renderers }()
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	renderer := exec.CommandContext(ctx, self)
	renderer.Args[0], renderer.Env = rendererName, []string{}
	in, badIn := renderer.StdinPipe()
	out, badOut := renderer.StdoutPipe()
	if err := errors.Join(badIn, badOut, renderer.Start()); err != nil {
		return "", err
	}
	defer func() { cancel(); _ = renderer.Wait() }() // its last message tells all
	to, from := json.NewEncoder(in), json.NewDecoder(out)
	for err = to.Encode(order{name, []byte(source), variables}); err == nil; {
		var m message
		if err = from.Decode(&m); err == nil && m.Wanted == "" {
			text, err := m.open()
			return string(text), err
		} else if err == nil {
			err = to.Encode(outcome(read(m.Wanted)))
		}
	}
	return "", fmt.Errorf("it takes more than %d MiB of memory or %s (%w)", maxMemory>>20, maxTime, err)
}

// init serves in any program that can render, and spares it the rest of its start.
func init() {
	if len(os.Args) == 0 || os.Args[0] != rendererName {
		return
	}
	go exitPastLimits()
	from, to := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var o order
	if from.Decode(&o) == nil {
		text, err := render(func(name string) ([]byte, error) {
			var m message
			if to.Encode(message{Wanted: name}) != nil || from.Decode(&m) != nil {
				return nil, fs.ErrClosed
			}
			return m.open()
		}, o.Name, string(o.Source), o.Variables)
		_ = to.Encode(outcome([]byte(text), err)) // it fails only if the manager has gone
	}
	os.Exit(0)
}

// exitPastLimits keeps the time too, as the manager may be killed meanwhile.
func exitPastLimits() {
	debug.SetMemoryLimit(maxMemory / 2)
	debug.SetMaxStack(maxMemory / 4)
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for began := time.Now(); time.Since(began) < maxTime; time.Sleep(time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64() > maxMemory {
			break
		}
	}
	os.Exit(1)
}
