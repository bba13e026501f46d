package dsl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var (
	assignment = regexp.MustCompile(`^\s*([^\s=;{}"']+)\s*=`)
	// A semicolon ends a value only where another assignment follows it.
	nextAssignment = regexp.MustCompile(`;\s*[\pL_][\pL\pN_.-]*=`)
)

// ParseArguments reads the arguments of -i or -p. Each is a YAML or JSON file,
// a folder of such files, a mapping in JSON or YAML, or K=V pairs separated by
// semicolons. A later one wins. No error quotes a value that was given inline.
func ParseArguments(arguments []string) (Inputs, error) {
	in := Inputs{Values: value.Map{}, Text: map[string]string{}}
	for _, argument := range arguments {
		if err := in.add(argument); err != nil {
			return Inputs{}, err
		}
	}
	return in, nil
}

func (in Inputs) add(argument string) error {
	info, err := os.Stat(argument)
	switch trimmed := strings.TrimSpace(argument); {
	case err == nil && info.IsDir():
		return in.addFolder(argument)
	case err == nil:
		return in.addFile(argument)
	case assignment.MatchString(argument):
		in.addPairs(argument)
	case strings.HasPrefix(trimmed, "{") || strings.Contains(trimmed, ": "):
		if in.addMapping("", []byte(trimmed)) != nil {
			return errors.New("an argument that looks like a mapping is not valid JSON or YAML" + invisibleIn(trimmed))
		}
	default:
		return fmt.Errorf("%q is not a file, a mapping or K=V", argument)
	}
	return nil
}

func (in Inputs) addPairs(pairs string) {
	for pairs != "" {
		match := assignment.FindStringSubmatch(pairs)
		text := pairs[len(match[0]):]
		pairs = ""
		if next := nextAssignment.FindStringIndex(text); next != nil {
			text, pairs = text[:next[0]], strings.TrimSpace(text[next[0]+1:])
		}
		in.Text[match[1]] = text
		delete(in.Values, match[1])
	}
}

func (in Inputs) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			err = in.addFile(filepath.Join(folder, entry.Name()))
		}
	}
	return err
}

func (in Inputs) addFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, yaml.MaxBytes+1))
	if err != nil {
		return err
	}
	return in.addMapping(name, data)
}

// addMapping tries JSON first, as YAML 1.1 reads 1e3 as a string.
func (in Inputs) addMapping(name string, data []byte) error {
	v, err := value.ParseJSON(data)
	if err != nil {
		if v, err = yaml.Decode(name, data); err != nil {
			return err
		}
	}
	mapping, ok := v.(map[string]any)
	if !ok && v != nil {
		return fmt.Errorf("%s must hold a mapping, not %s%s", name, expr.Kind(v), invisibleIn(value.Text(v)))
	}
	for key, item := range mapping {
		in.Values[key] = item
		delete(in.Text, key)
	}
	return nil
}

// invisibleIn returns the end of a message about a text that is not what it looks like.
func invisibleIn(text string) string {
	for _, r := range text {
		if diag.IsInvisible(r) {
			return ": it has " + diag.NameInvisible(r)
		}
	}
	return ""
}
