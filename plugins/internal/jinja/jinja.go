// Package jinja renders Jinja2 templates. A template reads no file outside the
// file system that it is given, and one that recurses, loops or writes without
// end is refused.
package jinja

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// RenderFile renders the template at name in files.
func RenderFile(files fs.FS, name string, variables map[string]any) (string, error) {
	source, err := fs.ReadFile(files, path.Clean(name))
	if err != nil {
		return "", err
	}
	return Render(files, name, string(source), variables)
}

// Render renders source, which errors call name. It includes and imports from
// the root of files, which may be nil. As in Jinja2, an undefined variable is
// empty and one trailing newline is dropped.
func Render(files fs.FS, name, source string, variables map[string]any) (text string, err error) {
	var spent meter
	defer func() {
		// Limits unwind by panic, which "ignore missing" cannot swallow.
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
		if err != nil {
			text, err = "", fmt.Errorf("template %s: %w", name, err)
		}
	}()
	globals := exec.EmptyContext().Update(builtins.GlobalFunctions)
	globals.Set("range", spent.numbers)
	loader := &confined{files: files, name: name, source: source, meter: &spent}
	template, err := exec.NewTemplate(name, config.New(), loader, &exec.Environment{
		Context: globals, ControlStructures: spent.tags(),
		Filters: builtins.Filters, Tests: builtins.Tests, Methods: builtins.Methods,
	})
	if err != nil {
		// The outer error quotes the whole source.
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return "", err
	}
	var out boundedText
	err = template.Execute(&out, exec.NewContext(native(variables)))
	return out.text.String(), err
}

// native copies variables, with the integer type that gonja's methods expect.
func native(variables map[string]any) map[string]any {
	return value.Transform(variables, func(leaf any) any {
		if whole, ok := leaf.(int64); ok {
			return int(whole)
		}
		return leaf
	}).(map[string]any)
}

type confined struct {
	files        fs.FS
	name, source string
	meter        *meter
}

const byteOrderMark = "\ufeff"

func (c *confined) Read(name string) (io.Reader, error) {
	c.meter.step()
	if name == c.name {
		return strings.NewReader(strings.TrimPrefix(c.source, byteOrderMark)), nil
	}
	if c.files == nil || !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s is not a file of the blueprint", name)
	}
	source, err := fs.ReadFile(c.files, name)
	return bytes.NewReader(bytes.TrimPrefix(source, []byte(byteOrderMark))), err
}

func (c *confined) Resolve(name string) (string, error)    { return path.Clean(name), nil }
func (c *confined) Inherit(string) (loaders.Loader, error) { return c, nil }
