package dsl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
)

func importing(references ...string) string {
	return "tosca_definitions_version: cloudify_dsl_1_3\nimports:\n  - " + strings.Join(references, "\n  - ") + "\n"
}

func TestAnImportGetsTheNewestTypesThatItsVersionAllows(t *testing.T) {
	var options dsl.Options
	for _, since := range []string{"3", "1", "2.14"} {
		options.Types = append(options.Types,
			dsl.TypeFile{Package: "cloudify-demo-plugin", Since: since, Source: "description: from " + since})
	}
	for reference, want := range map[string]string{
		"plugin:cloudify-demo-plugin":                                                              "3",
		"plugin:cloudify-demo-plugin?version= >=1.5":                                               "3",
		"plugin:cloudify-demo-plugin?version= >=1.5,<3.0":                                          "2.14",
		"plugin:cloudify-demo-plugin?version=2.9.8&distribution=centos":                            "1",
		"plugin:cloudify-demo-plugin?version=0.1":                                                  "1",
		"http://www.getcloudify.org/spec/demo-plugin/2.14.7/plugin.yaml":                           "2.14",
		"https://raw.githubusercontent.com/cloudify-cosmo/cloudify-demo-plugin/1.4/plugin.yaml":    "1",
		"https://raw.githubusercontent.com/cloudify-cosmo/cloudify-demo-plugin/master/plugin.yaml": "3",
	} {
		if got := mustCompile(t, importing(reference), options, dsl.Inputs{}).Description; got != "from "+want {
			t.Errorf("%s: got the file %s, want that from %s", reference, got, want)
		}
	}
}

func TestABlueprintMayDefineWhatTheLibraryHasToo(t *testing.T) {
	p := mustCompile(t, header+"workflows: {restart: restart.py}\n-- restart.py --\n", dsl.Options{}, dsl.Inputs{})
	if got := p.Workflows["restart"].Plugin; got != "script" {
		t.Errorf("restart is mapped to the plugin %q", got)
	}
}

func TestAFetchedFileImportsRelativeToItsURL(t *testing.T) {
	var fetched []string
	options := dsl.Options{Fetch: func(_ context.Context, url string) ([]byte, error) {
		fetched = append(fetched, url)
		return []byte(map[string]string{"https://example.org/a/one.yaml": "imports: [../two.yaml, one.yaml]"}[url]), nil
	}}
	mustCompile(t, importing("https://example.org/a/one.yaml"), options, dsl.Inputs{})
	if want := []string{"https://example.org/a/one.yaml", "https://example.org/two.yaml"}; !slices.Equal(fetched, want) {
		t.Errorf("fetched %v, want %v", fetched, want)
	}
}

func TestTheImportMapSuppliesAPluginThatIsNotBuiltIn(t *testing.T) {
	const reference = "plugin:cloudify-aws-plugin"
	_, problems := compile(t, sourceOf(importing(reference)), dsl.Options{}, dsl.Inputs{})
	if len(problems) != 1 || problems[0].Code != diag.MissingPlugin {
		t.Fatalf("got %v", problems)
	}
	file := filepath.Join(t.TempDir(), "plugin.yaml")
	if err := os.WriteFile(file, []byte("plugins: {aws: {executor: host_agent, package_name: aws}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := mustCompile(t, importing(reference), dsl.Options{ImportMap: map[string]string{reference: file}}, dsl.Inputs{})
	if p.Plugins["aws"].Package != "aws" {
		t.Errorf("got the plugins %v", p.Plugins)
	}
}

func TestAnImportedBlueprintKeepsItsOwnScripts(t *testing.T) {
	options := dsl.Options{Blueprint: func(_ context.Context, id string) (dsl.Source, error) {
		if id != "database" {
			return dsl.Source{}, errors.New("not found")
		}
		return sourceOf(importing("cloudify/types/types.yaml") +
			"node_templates: {db: {type: cloudify.nodes.Root, interfaces: {life: {start: start.sh}}}}\n-- start.sh --\n"), nil
	}}
	b, problems := dsl.Parse(t.Context(), sourceOf(importing("store--blueprint:database")), options)
	if b == nil || !slices.Equal(b.Imported, []string{"database"}) {
		t.Fatalf("got %v, %v", b, problems)
	}
	p, _ := b.Plan(dsl.Inputs{})
	if holder, file := p.Resource(
		p.Node("store--db").Operations["life.start"].Inputs["script_path"].(string)); holder != "database" ||
		file != "start.sh" {
		t.Errorf("the script is %s of %q", file, holder)
	}
	refusals := map[string]string{"blueprint:database": "needs a namespace", "store--blueprint:other": "not found"}
	for reference, want := range refusals {
		if _, problems := dsl.Parse(t.Context(), sourceOf(importing(reference)), options); !strings.Contains(
			problems.Error(),
			want,
		) {
			t.Errorf("%s: got %v, want %q", reference, problems, want)
		}
	}
}

func TestWhatExplodesMeetsALimit(t *testing.T) {
	repeat := func(count int, format string) string {
		var b strings.Builder
		for i := range count {
			fmt.Fprintf(&b, format, i, i+1)
		}
		return b.String()
	}
	for name, archive := range map[string]string{
		"imports": importing("0.yaml") + repeat(30, "-- %d.yaml --\nimports: [a--%[2]d.yaml, b--%[2]d.yaml]\n"),
		"text": header + "outputs: {o: {value: {get_input: i0}}}\ninputs:\n  i60: {default: text}\n" +
			repeat(60, "  i%d: {default: {concat: [{get_input: i%[2]d}, {get_input: i%[2]d}]}}\n"),
		"data types": header + "data_types:\n  t60: {}\n" +
			repeat(60, "  t%d: {properties: {a: {type: t%[2]d}, b: {type: t%[2]d}}}\n"),
		"ancestors": header + "node_types:\n  t5000: {}\n" + repeat(5000, "  t%d: {derived_from: t%d}\n"),
		"instances": header + "node_templates: {a: {type: cloudify.nodes.Root, instances: {deploy: 9000000000000}}}",
	} {
		t.Run(name, func(t *testing.T) {
			if p, problems := compile(t, sourceOf(archive), dsl.Options{}, dsl.Inputs{}); p != nil ||
				!strings.Contains(problems.Error(), "the limit of") {
				t.Errorf("got %.500v", problems)
			}
		})
	}
}
