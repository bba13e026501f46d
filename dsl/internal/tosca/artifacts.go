package tosca

import (
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// artifactEntries reads a section that early files write as a list.
func (r reader) artifactEntries(e yaml.Entry) []yaml.Entry {
	if r.version != two && isList(e.Value) {
		return r.sequence(e)
	}
	return r.named(e)
}

// checkArtifact finds the mistakes in a definition that show with no template.
func (r reader) checkArtifact(e yaml.Entry) {
	if isText(e.Value) {
		return
	}
	n := r.keys(e, []string{
		"type", "file", "repository", "deploy_path", "artifact_version", "checksum", "checksum_algorithm", "properties",
	}, "version", "mime_type")
	r.Text(r.Require(e, "file"))
	if r.version == two {
		r.typeOf(artifactKind, r.Require(e, "type"))
	}
	if n.Get("checksum") != nil && r.version == two {
		r.Require(e, "checksum_algorithm")
	}
}

// checkImplementation is checkArtifact for those of an operation or a function.
func (r reader) checkImplementation(e yaml.Entry) (primary yaml.Entry, dependencies []yaml.Entry) {
	primary = e
	if isMapping(e.Value) && e.Value.Get("file") == nil {
		n := r.Fields(e, "primary", "dependencies", "timeout", "operation_host")
		primary, dependencies = r.Require(e, "primary"), r.Items(n.Find("dependencies"))
	}
	for i, artifact := range append([]yaml.Entry{primary}, dependencies...) {
		// A definition may come under a name, as in the artifacts of a node.
		if pairs := artifact.Value.Pairs(); len(pairs) == 1 && pairs[0].Key != "file" && i > 0 {
			artifact, dependencies[i-1] = pairs[0], pairs[0]
		}
		if !artifact.Value.IsNull() {
			r.checkArtifact(artifact)
		}
	}
	return primary, dependencies
}

// artifactOf reads a definition, or the name of one of a node's artifacts, or a file's. The node may be nil.
func (s *scope) artifactOf(t term, n *node) service.Artifact {
	if n != nil && isText(t.Node) {
		if named := n.artifacts.get(textOf(t.Node)); named != nil {
			t = *named
		}
	}
	r := t.in.reader(s.Report)
	definition := longForm(yaml.Entry{Pos: t.Pos, Value: t.Node}, "file").Value
	e := s.at(place{node: n})
	text := func(key string) string {
		if n := definition.Get(key); !n.IsNull() && n.Kind == yaml.Scalar {
			return n.Text
		} else if v, known := value.Reveal(e.value(t.part(n))).(string); known {
			return v
		}
		return ""
	}
	a := service.Artifact{
		DeployPath: text("deploy_path"), Checksum: text("checksum"), ChecksumAlgorithm: text("checksum_algorithm"),
		Pos: t.Pos,
	}
	written := text("file")
	of := r.find(artifactKind, text("type"))
	if stated := definition.Find("type"); stated.Value == nil {
		of = r.artifactTypeOf(written)
	} else if of == nil && r.version != two {
		s.obstacle(shape.At(stated), "there is no artifact type %q", text("type")).Hint = hint(s.Report, text("type"),
			r.typeNames(artifactKind))
	}
	s.used.note(of)
	if a.Types = of.types(); of != nil && len(of.properties.names) > 0 {
		properties := e.slots(&of.properties, "property", "the artifact "+quoted(written))
		properties.assign(r, definition.Find("properties")).require(t.Pos)
		a.Properties = properties.all()
	} else {
		a.Properties, _ = plain(e.value(t.part(definition.Get("properties")))).(map[string]any)
	}
	at, found := s.layout.resolve(r, written, definition.Find("repository"))
	a.File, a.Missing = s.layout.fromMain(at), found && at.Files != nil && !exists(at)
	if a.Missing && a.Types.Is("tosca.artifacts.Deployment.Image") {
		a.File = written
	}
	if r.repositories[text("repository")].restricted {
		s.obstacle(t.Pos, "the repository %q has a credential, and artifacts are not fetched with one", text("repository"))
	}
	return a
}

// artifactTypeOf knows a type by a file's extension, or is nil.
func (f *file) artifactTypeOf(name string) (found *entityType) {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	for _, start := range append(f.surroundings(), simpleProfile()) {
		start.search("", func(f *file, _ string) bool {
			for _, t := range f.types[artifactKind].all() {
				if found == nil && slices.Contains(t.extensions, extension) {
					found = t
				}
			}
			return found != nil
		})
	}
	return found
}
