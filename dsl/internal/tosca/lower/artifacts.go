package lower

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// The languages that plugins/tosca runs.
const (
	shell   = "shell"
	python  = "python"
	ansible = "ansible"
)

var byExtension = map[string]string{".sh": shell, ".bash": shell, ".py": python, ".yaml": ansible, ".yml": ansible}

// vagueTypes say nothing of how an artifact is run.
var vagueTypes = []string{"", "tosca.artifacts.Root", "tosca.artifacts.File", "tosca.artifacts.Implementation"}

// languageOf returns "" for an artifact that we cannot run.
func languageOf(a service.Artifact) string {
	for _, name := range slices.Backward(a.Types) {
		for word, language := range map[string]string{"bash": shell, "shell": shell, python: python, ansible: ansible} {
			if strings.HasSuffix(strings.ToLower(name), word) {
				return language
			}
		}
	}
	name, _, _ := strings.Cut(a.File, "?")
	language := byExtension[path.Ext(name)]
	vague := slices.Contains(vagueTypes, a.Types.Type())
	switch {
	case vague && path.Ext(name) == "":
		return shell
	case language == ansible && !vague && !strings.Contains(strings.ToLower(a.Types.Type()), ansible):
		return "" // any tool may have files in YAML
	}
	return language
}

func describeType(a service.Artifact) string {
	if len(a.Types) == 0 {
		return "which is of no known type"
	}
	return "which is a " + a.Types.Type()
}

var checksumAlgorithms = []string{"", "md5", "sha1", "sha224", "sha256", "sha384", "sha512"}

// file describes an artifact for the plugin, and notes its digest among an operation's inputs.
func (l scripts) file(a service.Artifact, inputs value.Map) map[string]any {
	algorithm := strings.ToLower(strings.ReplaceAll(a.ChecksumAlgorithm, "-", ""))
	switch {
	case a.Missing:
		l.obstacle(a.Pos, "there is no file %s", a.File)
	case source.IsURL(a.File) && !source.IsWeb(a.File):
		l.obstacle(a.Pos, "%s cannot be fetched: only http and https URLs can", a.File)
	case a.Checksum != "" && !slices.Contains(checksumAlgorithms, algorithm):
		l.obstacle(a.Pos, "cfy-go does not know the checksum algorithm %s", a.ChecksumAlgorithm).
			Hint = "it knows MD5, SHA-1, SHA-224, SHA-256, SHA-384 and SHA-512"
	}
	l.noteDigest(a.File, inputs)
	return stated(map[string]any{"file": a.File, "checksum": a.Checksum, "algorithm": algorithm})
}

// deployed lists the artifacts that a node's create copies to its host.
func (l scripts) deployed(n *node, inputs value.Map) (artifacts []any) {
	if files, noted := inputs[filesInput]; noted {
		inputs[filesInput] = value.Clone(files)
	}
	for _, artifact := range inOrder(n.Artifacts) {
		if artifact.DeployPath != "" {
			described := l.file(artifact, inputs)
			described["path"] = artifact.DeployPath
			artifacts = append(artifacts, described)
		}
	}
	return artifacts
}

// filesNamedIn returns those that get_artifact names, whether it has been evaluated or not.
func filesNamedIn(v any) (names []string) {
	switch v := v.(type) {
	case *value.Call:
		if args, _ := v.Args.([]any); v.Name == service.GetArtifact && len(args) > 0 {
			return value.Strings(args[0])
		}
		return filesNamedIn(v.Args)
	case []any:
		for _, item := range v {
			names = append(names, filesNamedIn(item)...)
		}
	case map[string]any:
		names = value.Strings(v[service.ArtifactFile])
		for _, item := range v {
			names = append(names, filesNamedIn(item)...)
		}
	}
	return names
}

// noteDigest makes a file's content one of the inputs, so that an update sees it change.
func (l scripts) noteDigest(name string, inputs value.Map) {
	at := l.main.Join(name)
	if at.Files == nil {
		return
	}
	if l.digests[name] == "" {
		l.digests[name] = digestOf(at)
	}
	if inputs[filesInput] == nil {
		inputs[filesInput] = map[string]any{}
	}
	inputs[filesInput].(map[string]any)[name] = l.digests[name]
}

// digestOf takes a file or a folder. What cannot be read is reported elsewhere.
func digestOf(at source.Location) string {
	sum := sha256.New()
	_ = fs.WalkDir(at.Files, at.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		fmt.Fprintln(sum, strings.TrimPrefix(name, at.Path))
		file, err := at.Files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		// A script's line ends and byte-order mark are nothing to it.
		const longestScript = 1 << 20
		head, _ := io.ReadAll(io.LimitReader(file, longestScript))
		if byExtension[path.Ext(name)] != "" {
			head = bytes.ReplaceAll(bytes.TrimPrefix(head, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
		}
		_, err = io.Copy(sum, io.MultiReader(bytes.NewReader(head), file))
		return err
	})
	return fmt.Sprintf("%.6x", sum.Sum(nil))
}
