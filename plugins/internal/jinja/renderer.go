package jinja

import (
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Nothing in gonja bounds a value, so 'x' * 10000000000 ends the process that
// renders it. Templates are therefore rendered in other processes: this
// program, under the name rendererName.
const (
	rendererName = "cfy-go-jinja"
	maxMemory    = 256 << 20
	maxTime      = 30 * time.Second
)

// order begins a rendering.
type order struct {
	Name, Source string
	// Variables is the JSON of a value.Map.
	Variables []byte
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

// init serves in any program that can render, and spares the renderer the rest of its start.
func init() {
	if len(os.Args) == 0 || os.Args[0] != rendererName {
		return
	}
	debug.SetMemoryLimit(maxMemory / 2)
	debug.SetMaxStack(maxMemory / 4)
	from, to := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var o order
		if from.Decode(&o) != nil || to.Encode(o.carryOut(from, to)) != nil {
			os.Exit(0) // the manager has no more use for it, or has gone
		}
	}
}

func (o order) carryOut(from *gob.Decoder, to *gob.Encoder) message {
	var waiting atomic.Bool
	done := make(chan struct{})
	defer close(done)
	go exitPastLimits(&waiting, done)
	var variables value.Map
	if err := variables.UnmarshalJSON(o.Variables); err != nil {
		return outcome(nil, err)
	}
	text, err := render(func(name string) ([]byte, error) {
		waiting.Store(true)
		defer waiting.Store(false)
		var m message
		if to.Encode(message{Wanted: name}) != nil || from.Decode(&m) != nil {
			return nil, fs.ErrClosed
		}
		return m.open()
	}, o.Name, o.Source, variables)
	return outcome([]byte(text), err)
}

// exitPastLimits does not count the wait for a file, which on an agent lasts while its manager is away.
func exitPastLimits(waiting *atomic.Bool, done <-chan struct{}) {
	ticker := time.NewTicker(time.Millisecond)
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for spent, last := time.Duration(0), time.Now(); spent < maxTime; last = time.Now() {
		select {
		case <-done:
			ticker.Stop()
			return
		case <-ticker.C:
		}
		metrics.Read(used)
		if used[0].Value.Uint64() > maxMemory {
			break
		}
		if !waiting.Load() {
			spent += time.Since(last)
		}
	}
	os.Exit(1)
}
