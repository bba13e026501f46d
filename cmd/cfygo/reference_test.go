package cfygo

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var rewriteManual = flag.Bool("rewrite-manual", false, "rewrite the manual's references of commands and of types")

func checkGeneratedPage(t *testing.T, name, want string) {
	t.Helper()
	path := "../../docs/reference/" + name
	if *rewriteManual {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != want {
		t.Errorf("%s is out of date: run make manual", path)
	}
}

const commandsIntro = `<!-- "make manual" writes this page from each command's --help. -->
# Commands and flags

This page lists every command. [Using the command line](../commands.md) explains what they have in common.
`

// A flag that this many commands have is described once, and not under each of them.
const sharedFrom = 5

var (
	usageLine      = regexp.MustCompile(`(?m)^Usage:\n  (.*?)(?: \[flags\]| \[command\])?$`)
	subcommandLine = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLine       = regexp.MustCompile(`(?m)^ +((?:-\w, )?(--\S+)(?: \S+)?)  +(.*)$`)
)

type commandHelp struct {
	usage, summary string
	flags          []flagHelp
}

type flagHelp struct{ name, form, meaning string }

// readHelp returns the help of a command and of all those below it.
func readHelp(t *testing.T, path ...string) []commandHelp {
	out, err := exec.Command("cfy-go", append(slices.Clone(path), "--help")...).Output()
	if err != nil {
		t.Fatal(path, err)
	}
	text := string(out)
	section := func(heading string) string {
		_, rest, _ := strings.Cut(text, "\n"+heading+":\n")
		body, _, _ := strings.Cut(rest, "\n\n")
		return body
	}
	summary, _, _ := strings.Cut(text, "\n")
	help := commandHelp{usage: usageLine.FindStringSubmatch(text)[1], summary: strings.TrimSuffix(summary, ".")}
	for _, match := range flagLine.FindAllStringSubmatch(section("Flags"), -1) {
		if match[2] != "--help" {
			help.flags = append(help.flags, flagHelp{name: match[2], form: match[1], meaning: match[3]})
		}
	}
	all := []commandHelp{help}
	for _, match := range subcommandLine.FindAllStringSubmatch(section("Available Commands"), -1) {
		if match[1] != "help" {
			all = append(all, readHelp(t, append(slices.Clone(path), match[1])...)...)
		}
	}
	return all
}

func flagTable(flags []flagHelp) string {
	if len(flags) == 0 {
		return ""
	}
	table := "\n| Flag | Meaning |\n|---|---|\n"
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, " (default [])", "")
	for _, f := range flags {
		table += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(f.form, "|", `\|`), escape.Replace(f.meaning))
	}
	return table
}

// sharedFlags returns the flags that many commands have. Of two with one name, only the more common is among them.
func sharedFlags(commands []commandHelp) []flagHelp {
	uses := map[flagHelp]int{}
	for _, command := range commands {
		for _, f := range command.flags {
			uses[f]++
		}
	}
	maps.DeleteFunc(uses, func(_ flagHelp, count int) bool { return count < sharedFrom })
	shared := slices.SortedFunc(maps.Keys(uses), func(a, b flagHelp) int {
		return cmp.Or(cmp.Compare(a.name, b.name), uses[b]-uses[a], cmp.Compare(a.meaning, b.meaning))
	})
	return slices.CompactFunc(shared, func(a, b flagHelp) bool { return a.name == b.name })
}

func TestTheManualListsEveryCommand(t *testing.T) {
	all := readHelp(t)
	root, commands := all[0], all[1:]
	shared := sharedFlags(commands)
	var page strings.Builder
	page.WriteString(commandsIntro)
	page.WriteString("\n## Flags of every command" + flagTable(root.flags))
	page.WriteString("\n## Shared flags\nEach command below names those of these that it takes.\n" + flagTable(shared))
	for _, command := range commands {
		var own []flagHelp
		var common []string
		for _, f := range command.flags {
			if slices.Contains(shared, f) {
				common = append(common, f.name)
			} else {
				own = append(own, f)
			}
		}
		heading := "##"
		if words := strings.Fields(command.usage); len(words) > 2 && words[2] == strings.ToLower(words[2]) {
			heading = "###" // the third word is a subcommand, and no argument
		}
		fmt.Fprintf(&page, "\n%s `%s`\n%s.\n%s", heading, command.usage, command.summary, flagTable(own))
		if len(common) > 0 {
			fmt.Fprintf(&page, "\n[Shared flags](#shared-flags): `%s`.\n", strings.Join(common, "`, `"))
		}
	}
	checkGeneratedPage(t, "commands.md", page.String())
}

const typesIntro = `<!-- "make manual" writes this page from the built-in type files. -->
# Built-in types of blueprints

These are the types that a blueprint gets from its [imports](../language.md#imports). Each has its own properties, and
those of the type that it is derived from. A later version of a plugin lists only the types that it adds or changes.

A type that is listed here compiles. The plugin's own page says which of its operations run.
`

var typeSections = []struct{ key, title string }{
	{"node_types", "Node types"},
	{"relationships", "Relationships"},
	{"data_types", "Data types"},
	{"policy_types", "Policy types"},
}

// typeLibrary is what one import brings: for each section of a type file, the declarations by name.
type typeLibrary struct {
	pkg, since string
	sections   map[string]map[string]any
}

func builtInLibraries(t *testing.T) []typeLibrary {
	standard, err := os.ReadFile("../../dsl/internal/cloudify/standard.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var libraries []typeLibrary
	for _, file := range append([]plan.TypeFile{{Package: plan.StandardTypes, Source: string(standard)}}, Types()...) {
		if file.Package == plan.ResourceTypes {
			continue
		}
		declared, err := yaml.Decode(file.Package, []byte(file.Source))
		if err != nil {
			t.Fatal(err)
		}
		at := slices.IndexFunc(libraries, func(l typeLibrary) bool { return l.pkg == file.Package && l.since == file.Since })
		if at < 0 {
			at = len(libraries)
			libraries = append(libraries, typeLibrary{file.Package, file.Since, map[string]map[string]any{}})
		}
		for _, section := range typeSections {
			if libraries[at].sections[section.key] == nil {
				libraries[at].sections[section.key] = map[string]any{}
			}
			maps.Copy(libraries[at].sections[section.key], mappingIn(declared, section.key))
		}
	}
	return libraries
}

func mappingIn(v any, key string) map[string]any {
	parent, _ := v.(map[string]any)
	child, _ := parent[key].(map[string]any)
	return child
}

func typeRow(name string, declared any) string {
	declaration, _ := declared.(map[string]any)
	var parent string
	if derived, stated := declaration["derived_from"].(string); stated {
		parent = "`" + derived + "`"
	}
	properties := mappingIn(declared, "properties")
	var lines []string
	for _, property := range slices.Sorted(maps.Keys(properties)) {
		schema, line := mappingIn(properties, property), "`"+property+"`"
		typeName, _ := schema["type"].(string)
		if typeName != "" {
			line += " (" + typeName + ")"
		}
		// A data type's own properties say what is required of it.
		isDataType := strings.Contains(typeName, ".")
		if fallback, stated := schema["default"]; stated {
			line += " = `" + strings.ReplaceAll(value.SpacedJSON(fallback), "|", `\|`) + "`"
		} else if schema["required"] != false && !isDataType {
			line += ", required"
		}
		lines = append(lines, line)
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", name, parent, strings.Join(lines, "<br>"))
}

func TestTheManualListsEveryBuiltInType(t *testing.T) {
	var page strings.Builder
	page.WriteString(typesIntro)
	listed := map[string]string{} // the last row of each type, by package and name
	for _, library := range builtInLibraries(t) {
		var tables string
		for _, section := range typeSections {
			types := library.sections[section.key]
			var rows string
			for _, name := range slices.Sorted(maps.Keys(types)) {
				row, key := typeRow(name, types[name]), library.pkg+" "+name
				if listed[key] != row {
					listed[key] = row
					rows += row
				}
			}
			if rows != "" {
				tables += "\n### " + section.title + "\n| Type | Derived from | Properties and defaults |\n|---|---|---|\n" + rows
			}
		}
		title := library.pkg
		if library.pkg == plan.StandardTypes {
			title = "Standard types"
		} else if library.since != "" {
			title += ", from version " + library.since
		}
		if tables != "" {
			page.WriteString("\n## " + title + "\n" + tables)
		}
	}
	checkGeneratedPage(t, "blueprint-types.md", page.String())
}
