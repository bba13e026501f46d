// Package jinja renders Jinja2 templates. A template reads no file outside the
// file system that it is given, and one that recurses, loops or writes without
// end is refused.
package jinja

import (
	"bytes"
	"context"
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
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
)

// RenderFile renders the template at name in files.
func RenderFile(
	ctx context.Context, confinement plugins.Confinement, files fs.FS, name string, variables map[string]any,
) (string, error) {
	source, err := ReadFile(files, name)
	if err != nil {
		return "", err
	}
	return Render(ctx, confinement, files, name, string(source), variables)
}

// ReadFile reads a file of the blueprint that is no larger than a template may be.
func ReadFile(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, path.Clean(name)); err == nil && info.Size() > maxSource {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxSource>>20)
	}
	return fs.ReadFile(files, path.Clean(name))
}

// Render renders source, which errors call name. It includes and imports from
// the root of files, which may be nil. As in Jinja2, an undefined variable is
// empty and one trailing newline is dropped.
func Render(
	ctx context.Context, confinement plugins.Confinement, files fs.FS, name, source string, variables map[string]any,
) (text string, err error) {
	read := func(name string) ([]byte, error) {
		if files == nil || !fs.ValidPath(name) {
			return nil, fmt.Errorf("%s is not a file of the blueprint", name)
		}
		return ReadFile(files, name)
	}
	o := order{Name: name, Source: source}
	if !strings.Contains(source, "{{") && !strings.Contains(source, "{%") && !strings.Contains(source, "{#") {
		text, err = render(read, name, source, nil)
	} else if err = weight.Check(variables, maxVariables); err != nil {
		err = fmt.Errorf("its variables: %w", err)
	} else if o.Variables, err = value.Map(variables).MarshalJSON(); err == nil {
		text, err = renderers.render(ctx, confinement.Tenant, read, o)
	}
	if err != nil {
		return "", fmt.Errorf("template %s: %w", name, err)
	}
	return text, nil
}

type readFile func(name string) ([]byte, error)

func render(read readFile, name, source string, variables map[string]any) (text string, err error) {
	var spent meter
	defer func() {
		// Limits unwind by panic, which "ignore missing" cannot swallow.
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	globals := exec.EmptyContext().Update(builtins.GlobalFunctions)
	globals.Set("range", spent.numbers)
	loader := &confined{read: read, name: name, source: source, meter: &spent}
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
	read         readFile
	name, source string
	meter        *meter
}

const byteOrderMark = "\ufeff"

func (c *confined) Read(name string) (io.Reader, error) {
	c.meter.step()
	if name == c.name {
		return strings.NewReader(strings.TrimPrefix(c.source, byteOrderMark)), nil
	}
	source, err := c.read(name)
	return bytes.NewReader(bytes.TrimPrefix(source, []byte(byteOrderMark))), err
}

func (c *confined) Resolve(name string) (string, error)    { return path.Clean(name), nil }
func (c *confined) Inherit(string) (loaders.Loader, error) { return c, nil }
