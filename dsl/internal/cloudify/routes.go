package cloudify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The script plugin, its functions, and the inputs that hand it a script.
const (
	scriptPlugin      = "script"
	runScript         = "script_runner.tasks.run"
	runWorkflowScript = "script_runner.tasks.execute_workflow"
	scriptPath        = "script_path"
	scriptSource      = "script_source"
)

// implementation names a plugin's function or a script, or is a script.
type implementation struct {
	text string
	in   *document
	pos  diag.Pos
}

// router finds the plugin's function or the script that an implementation names.
type router struct{ *compiler }

func (c *compiler) router() router { return router{c} }

func (c router) implementation(in *document, field yaml.Entry) implementation {
	return implementation{c.Text(field), in, shape.At(field)}
}

func (i implementation) same(other implementation) bool {
	return other.text != "" && i.in.qualify(i.text) == other.in.qualify(other.text)
}

// route is where an implementation leads. It has no plugin if that is nowhere.
type route struct {
	plugin, function string
	// scriptInput is the input that gets script, if this is one.
	scriptInput string
	script      any
}

func (c router) route(i implementation) route {
	if i.text == "" {
		return route{}
	}
	if _, known := c.routes[i]; !known {
		c.routes[i] = c.findRoute(i)
	}
	return c.routes[i]
}

func (c router) findRoute(i implementation) route {
	full := i.in.qualify(i.text)
	switch {
	case source.IsURL(i.text) && !strings.Contains(strings.TrimSpace(i.text), "\n"):
		return c.scriptRoute(i, scriptPath, i.text)
	case strings.Contains(strings.TrimSpace(i.text), "\n"):
		return c.scriptRoute(i, scriptSource, i.text)
	case i.in.origin != builtIn && c.script(full).IsFile():
		return c.scriptRoute(i, scriptPath, full)
	}
	// A plugin outside the namespace is the last resort.
	for _, text := range []string{full, i.text} {
		switch plugins := c.pluginsOf(text); len(plugins) {
		case 0:
		case 1:
			return route{plugin: plugins[0], function: text[len(plugins[0])+1:]}
		default:
			c.Errorf(i.pos, "%q is ambiguous: it fits the plugins %s", i.text, strings.Join(plugins, " and "))
			return route{}
		}
	}
	c.reportNoRoute(i)
	return route{}
}

func (c router) pluginsOf(text string) (plugins []string) {
	for i := range len(text) {
		if text[i] != '.' {
			continue
		}
		if _, declared := c.Draft.Plugins[text[:i]]; declared {
			plugins = append(plugins, text[:i])
		}
	}
	return plugins
}

// script returns the file that a path with any namespace stands for.
func (b *Blueprint) script(name string) source.Location {
	holder, file := b.Draft.Resource(name)
	return b.bases[holder].Join(strings.TrimLeft(file, "/"))
}

func (c router) scriptRoute(i implementation, input, script string) route {
	for _, plugin := range []string{scriptPlugin, i.in.qualify(scriptPlugin)} {
		if _, declared := c.Draft.Plugins[plugin]; declared {
			return route{plugin: plugin, scriptInput: input, script: script}
		}
	}
	if !c.incomplete {
		c.Errorf(i.pos, "a script needs the plugin %q, which nothing declares", scriptPlugin).
			Hint = "import cloudify/types/types.yaml"
	}
	return route{}
}

func (c router) reportNoRoute(i implementation) {
	extension := path.Ext(i.text)
	if strings.Contains(i.text, "/") || slices.Contains([]string{".sh", ".py", ".ps1", ".bat", ".rb"}, extension) {
		d := c.Errorf(i.pos, "the script %s does not exist", i.text)
		d.Code, d.Hint = diag.MissingScript, c.scriptHint(i.in.qualify(i.text))
	} else if !c.incomplete {
		plugin, _, _ := strings.Cut(i.text, ".")
		c.Errorf(i.pos, "%q names neither a file nor a function of a declared plugin", i.text).Hint = diag.Suggest(plugin,
			maps.Keys(c.Draft.Plugins))
	}
}

func (b *Blueprint) scriptHint(name string) string {
	file := b.script(name)
	if hint := diag.Suggest(path.Base(file.Path), slices.Values(file.Siblings())); strings.HasSuffix(hint, "?") {
		return hint
	}
	return "a script's path starts at the folder of the main file"
}

// withScript adds the script of a route to inputs or parameters.
func withScript[V any](c *compiler, inputs map[string]V, r route, script V, pos diag.Pos) map[string]V {
	all := map[string]V{r.scriptInput: script}
	for name, v := range inputs {
		if name == scriptPath || name == scriptSource {
			c.Errorf(pos, "the implementation is a script, so %s cannot be given too", name)
		}
		all[name] = v
	}
	return all
}
