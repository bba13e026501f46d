package tosca

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// meta is the first block of an archive's TOSCA.meta. Its paths start at the top of the archive.
type meta struct {
	entry string
	// others hold templates that may be substituted for nodes.
	others []string
	pos    diag.Pos
}

func readMeta(files fs.FS, root string) (m meta, found bool) {
	for _, name := range []string{"TOSCA.meta", "TOSCA-Metadata/TOSCA.meta"} {
		at := source.Location{Files: files, Path: path.Join(root, name)}
		if at.IsFile() {
			data, _ := at.Read(context.Background(), nil) // one that is unreadable names no entry
			text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
			return parseMeta(at.Path, string(text)), true
		}
	}
	return meta{}, false
}

func parseMeta(name, text string) meta {
	m := meta{pos: diag.Pos{File: name, Line: 1, Column: 1}}
	// A line that starts with a space continues the one before.
	text = strings.ReplaceAll(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n ", " ")
	// Tools for Windows write its separator in paths.
	for line := range strings.Lines(strings.ReplaceAll(text, `\`, "/")) {
		switch key, rest, _ := strings.Cut(line, ":"); strings.TrimSpace(key) {
		case "Entry-Definitions":
			m.entry = strings.Trim(strings.TrimSpace(rest), `"'`)
		case "Other-Definitions":
			for _, other := range regexp.MustCompile(`"[^"]*"|[^\s,]+`).FindAllString(rest, -1) {
				m.others = append(m.others, strings.Trim(other, `"`))
			}
		}
	}
	return m
}

// Entry implements frontend.Archiver. With no TOSCA.meta, it is the one file at the top with a service of its own.
func (Language) Entry(ctx context.Context, files fs.FS) (string, error) {
	if m, found := readMeta(files, "."); found && m.entry != "" {
		entry := strings.TrimPrefix(path.Clean("/"+m.entry), "/")
		if !(source.Location{Files: files, Path: entry}).IsFile() {
			return "", fmt.Errorf("%s: Entry-Definitions names %q, which is not in the archive", m.pos.File, m.entry)
		}
		return entry, nil
	}
	const maxExamined = 64
	entries, _ := fs.ReadDir(files, ".") // which the search for any other main file reports
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(e.Name())))
	})
	var services []string
	for _, entry := range entries[:min(len(entries), maxExamined)] {
		data, _ := source.Location{Files: files, Path: entry.Name()}.Read(ctx, nil)
		f := file{root: yaml.Parse(entry.Name(), data, nil, &diag.Report{})}
		if isTOSCA(f.root) && f.hasOwnService() {
			services = append(services, entry.Name())
		}
	}
	if len(services) != 1 || len(entries) > maxExamined {
		return "", nil
	}
	return services[0], nil
}
