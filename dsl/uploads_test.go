package dsl_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

const demoTypes = `
plugins:
  demo: {executor: central_deployment_agent, package_name: cloudify-demo-plugin, install_arguments: --pre}
node_types:
  demo.Shared: {properties: {from: {default: upload}}}
  demo.Extra: {properties: {language: {default: "%s"}}}
workflows:
  tidy: demo.tasks.tidy
labels:
  kind: {values: [demo]}
`

// catalogOf has versions of cloudify-demo-plugin, each with itself as its id. One that ends in * is pinned.
func catalogOf(versions ...string) plan.Catalog {
	return func(_ context.Context, pkg string) (all []plan.UploadedPlugin, _ error) {
		if pkg != "cloudify-demo-plugin" {
			return nil, nil
		}
		for _, version := range versions {
			version, pinned := strings.CutSuffix(version, "*")
			all = append(all, plan.UploadedPlugin{
				ID: version, Version: version, Pinned: pinned, Distribution: "centos",
				Types: func(_ context.Context, language string) (string, string, error) {
					return "plugin.yaml", fmt.Sprintf(demoTypes, language), nil
				},
			})
		}
		return all, nil
	}
}

func TestAnImportGetsTheNewestUploadThatItAllows(t *testing.T) {
	const demo, url = "plugin:cloudify-demo-plugin", "https://cloudify.co/spec/demo-plugin/%s/plugin.yaml"
	for _, c := range []struct{ uploaded, blueprint, want string }{
		{"1.2 1.10 2.0", importing(demo), "2.0"},
		{"1.2 1.10 2.0", importing(demo + "?version= >=1.0, <2"), "1.10"},
		{"1.2 1.10 2.0", importing(demo + "?version=%3C2&version=!=1.10&distribution=centos"), "1.2"},
		{"1.2 1.10 2.0", importing(demo, "more.yaml") + "-- more.yaml --\nimports: ['" + demo + "?version=<2']", "1.10"},
		{"1.2 1.10 2.0", importing(fmt.Sprintf(url, "1.2")), "1.2"},
		{"1.2 1.10 2.0", importing(fmt.Sprintf(url, "0.9")), "2.0"},
		{"1.2* 1.10 2.0", importing(demo), "1.2"},
		{"1.2* 1.10 2.0", importing(demo + "?version=>1.2"), "2.0"},
		{"1.2 1.10 2.0", header + "plugins: {demo: {executor: host_agent, package_name: cloudify-demo-plugin}}", "2.0"},
		{"1.2 2.0", header + "plugins: {demo: {executor: host_agent, package_name: cloudify-demo-plugin, " +
			"package_version: '1.2'}}", "1.2"},
	} {
		p := mustCompile(t, c.blueprint, dsl.Options{Plugins: catalogOf(strings.Fields(c.uploaded)...)}, dsl.Inputs{})
		if got := p.Plugins["demo"]; got.Upload != c.want || got.Version != c.want {
			t.Errorf("with %s:\n%s\ngot %+v, want %s", c.uploaded, c.blueprint, got, c.want)
		}
	}
}

func TestAnImportThatNoUploadAnswersSaysWhatToUpload(t *testing.T) {
	for reference, want := range map[string]string{
		"plugin:other?version=>=3":                        `upload other >=3 with "cfy-go plugins upload`,
		"plugin:cloudify-demo-plugin?version=>=3":         "fits >=3: the manager has 1.0 centos",
		"plugin:cloudify-demo-plugin?distribution=ubuntu": "fits ubuntu",
		"plugin:cloudify-demo-plugin?version=newest":      `"newest" is not a version`,
		"plugin:cloudify-demo-plugin?verison=1.0":         `not "verison"`,
	} {
		blueprint := importing(reference) + "node_templates: {a: {type: demo.Extra}}"
		_, problems := compile(t, sourceOf(blueprint), dsl.Options{Plugins: catalogOf("1.0")}, dsl.Inputs{})
		if len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %s", reference, problems, want)
		}
	}
}

func TestAnUploadOnlyAddsToABuiltInPlugin(t *testing.T) {
	options := dsl.Options{Plugins: catalogOf("1.0"), Types: []dsl.TypeFile{{Package: "cloudify-demo-plugin", Source: `
plugins: {demo: {executor: central_deployment_agent, package_name: cloudify-demo-plugin}}
node_types: {demo.Shared: {properties: {from: {default: library}}}}`}}}
	p := mustCompile(t, importing("plugin:cloudify-demo-plugin")+
		"node_templates: {a: {type: demo.Shared}, b: {type: demo.Extra}}", options, dsl.Inputs{})
	if from, language := p.Node("a").Properties["from"], p.Node("b").Properties["language"]; from != "library" ||
		language != "1_3" || p.Workflows["tidy"].Function != "tasks.tidy" || len(p.Labels) > 0 {
		t.Errorf("got a type from the %v, one for %v, the workflows %v and the labels %v",
			from, language, p.Workflows, p.Labels)
	}
	if !slices.Equal(p.Uploads(), []string{"1.0"}) {
		t.Errorf("the functions that it lacks would come from %v", p.Uploads())
	}
	p = mustCompile(t, importing("plugin:cloudify-demo-plugin?version=2"), options, dsl.Inputs{})
	if got := p.Plugins["demo"]; got.Upload != "" || got.Version != "2" {
		t.Errorf("a version that the import rules out may serve %+v", got)
	}
}

func TestAnUploadMayHaveANamespace(t *testing.T) {
	p := mustCompile(t, importing("x--plugin:cloudify-demo-plugin")+"node_templates: {a: {type: x--demo.Extra}}",
		dsl.Options{Plugins: catalogOf("1.0")}, dsl.Inputs{})
	if got := p.Plugins[p.Workflows["x--tidy"].Plugin]; got.Upload != "1.0" || got.InstallArguments != "--pre" {
		t.Errorf("got %+v", got)
	}
}
