package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var (
	// placeSettings say where a manager keeps its state. Every command takes
	// them from the file, and only serve takes the others.
	placeSettings = []string{"data-dir", "key-file", "store", "import-map"}
	// notSettings are flags that serve inherits, and has no use for in a file.
	notSettings = []string{"config", "help", "json", "quiet", "verbose", "tenant-name", "manager"}
)

// registerConfig lets a file stand for the flags of serve.
func registerConfig(root *cobra.Command) {
	var given string
	root.PersistentFlags().StringVar(&given, "config", "", "a YAML `file` of the daemon's flags (default: $CFY_GO_CONFIG)")
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		name := cmp.Or(given, os.Getenv("CFY_GO_CONFIG"))
		if name == "" {
			return nil
		}
		serve, _, err := root.Find([]string{"serve"})
		if err != nil {
			return err
		}
		return applyConfig(name, command, serve)
	}
}

func readConfig(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yaml.MaxBytes+1))
}

// applyConfig sets the flags of command that the command line has not.
func applyConfig(name string, command, serve *cobra.Command) error {
	text, err := readConfig(name)
	if err != nil {
		return err
	}
	settings := map[string]bool{}
	for _, flags := range []*pflag.FlagSet{serve.Flags(), serve.InheritedFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			if !slices.Contains(notSettings, f.Name) {
				settings[f.Name] = true
			}
		})
	}
	var report diag.Report
	root := yaml.Parse(name, text, nil, &report)
	if !root.IsNull() && root.Kind != yaml.Mapping {
		report.Errorf(root.Pos, "the configuration must map the names of flags to their values")
	}
	for _, entry := range root.Pairs() {
		switch flag := command.Flags().Lookup(entry.Key); {
		case !settings[entry.Key]:
			report.Errorf(entry.Pos, "there is no setting %q", entry.Key).Hint = diag.Suggest(entry.Key, maps.Keys(settings))
		case flag != nil && !flag.Changed && (command == serve || slices.Contains(placeSettings, entry.Key)):
			setFlag(flag, entry, filepath.Dir(name), &report)
		}
	}
	problems := report.List()
	for i := range problems {
		problems[i].SourceLine = "" // a URL may hold a password
	}
	return problems.Err()
}

func setFlag(flag *pflag.Flag, entry yaml.Entry, folder string, report *diag.Report) {
	values := []*yaml.Node{entry.Value}
	if _, repeats := flag.Value.(pflag.SliceValue); repeats && entry.Value.Elements() != nil {
		values = entry.Value.Elements()
	}
	for _, v := range values {
		if v.IsNull() || v.Kind != yaml.Scalar {
			report.Errorf(entry.Pos, "%s takes one value", entry.Key)
			continue
		}
		text := v.Text
		if truth, isTruth := v.Scalar.(bool); isTruth && flag.Value.Type() == "bool" {
			text = strconv.FormatBool(truth)
		}
		if kind, _ := pflag.UnquoteUsage(flag); (kind == "file" || kind == "folder") && text != "" && !filepath.IsAbs(text) {
			text = filepath.Join(folder, text)
		}
		if err := flag.Value.Set(text); err != nil {
			report.Errorf(v.Pos, "%s: %s", entry.Key, explainSetting(flag, err))
		}
	}
	flag.Changed = true
}

func explainSetting(flag *pflag.Flag, err error) string {
	return cmp.Or(map[string]string{
		"int": "give a whole number", "bool": "give true or false", "duration": "give a time such as 90s or 5m",
	}[flag.Value.Type()], fmt.Sprint(err))
}
