package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/jinja"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

const additionsKey = "definitions_additions"

// form is the property that defines a node's objects.
type form string

const (
	inline    form = "definition"
	oneFile   form = "file"
	manyFiles form = "files"
)

// definition reads a node's objects from its properties, inputs and files. It asks no cluster.
type definition struct {
	*plugins.Call
	form form
}

// setting returns an input, else the property of that name.
func (def definition) setting(name string) any {
	if value.Truthy(def.Inputs[name]) {
		return def.Inputs[name]
	}
	return def.Self.Properties[name]
}

func (def definition) flag(property string) bool { return value.Truthy(def.Self.Properties[property]) }

func (def definition) namespaceOf(d document) string {
	option, _ := mapping(def.setting("options"))["namespace"].(string)
	return cmp.Or(d.GetNamespace(), option, "default")
}

// defines tells whether d is the claimed object. Kubernetes's own kinds have moved between groups.
func (def definition) defines(d document, c claim) bool {
	group := func(apiVersion string) string {
		name, _, _ := strings.Cut(apiVersion, "/")
		if !manifest.BuiltIn(apiVersion) {
			return name
		}
		return ""
	}
	return d.GetKind() == c.Kind && d.GetName() == c.Name && group(d.GetAPIVersion()) == group(c.APIVersion) &&
		(c.Namespace == "" || c.Namespace == def.namespaceOf(d))
}

func (def definition) definitionOf(c claim, among []document) *cluster.Object {
	if i := slices.IndexFunc(among, func(d document) bool { return def.defines(d, c) }); i >= 0 {
		return among[i].Object
	}
	return nil
}

// document is an object as the blueprint wants it.
type document struct {
	*cluster.Object
	// file is empty for an inline definition.
	file string
	// keys are those of the runtime property under which the object is published.
	keys []string
}

func (def definition) documents(ctx context.Context) ([]document, error) {
	var all []document
	var err error
	if def.form == inline {
		all, err = def.inlineDocument(ctx)
	} else {
		all, err = def.fileDocuments(ctx)
	}
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	additions := &cluster.Object{Object: mapping(def.setting(additionsKey))}
	for _, d := range all {
		if def.form == inline || additions.GetKind() == d.GetKind() && additions.GetName() == d.GetName() {
			merge(d.Object.Object, value.CloneMap(additions.Object))
		}
		if err := def.complete(d); err != nil {
			return nil, plugins.Fatalf("%s: %w", cmp.Or(slices.Concat(d.keys, []string{string(inline)})...), err)
		}
	}
	return all, nil
}

func (def definition) inlineDocument(ctx context.Context) ([]document, error) {
	fields := value.CloneMap(mapping(def.setting(string(inline))))
	if file := mapping(fields["file"]); len(file) > 0 {
		objects, err := def.render(ctx, file)
		if err != nil {
			return nil, err
		}
		if len(objects) != 1 {
			return nil, fmt.Errorf("%s must hold one object, not %d: use a FileDefinedResource",
				file["resource_path"], len(objects))
		}
		fields = objects[0]
	}
	// The types give every kind the defaults of some, such as an empty spec.
	maps.DeleteFunc(fields, func(_ string, item any) bool {
		return !value.Truthy(item) && item != false && item != int64(0)
	})
	for _, name := range slices.Backward(def.Self.Types) {
		if _, kind, ok := strings.Cut(name, ".resources."); ok && fields["kind"] == nil {
			fields["kind"] = kind
		}
	}
	object := &cluster.Object{Object: fields}
	options := mapping(def.setting("options"))
	if value.Truthy(options["group"]) && !strings.Contains(object.GetAPIVersion(), "/") {
		object.SetAPIVersion(value.Text(options["group"]) + "/" + value.Text(options["version"]))
	}
	object.SetAPIVersion(cmp.Or(object.GetAPIVersion(), "v1"))
	return []document{{Object: object}}, nil
}

// files returns the node's file, or its files.
func (def definition) files() []any {
	if list, ok := def.setting(string(def.form)).([]any); ok {
		return list
	}
	return []any{def.setting(string(def.form))}
}

func (def definition) fileDocuments(ctx context.Context) (all []document, err error) {
	read := weight.Scale{Limit: weight.MaxProperties}
	for _, file := range def.files() {
		objects, err := def.render(ctx, mapping(file))
		if err != nil {
			return nil, err
		}
		name := value.Text(mapping(file)["resource_path"])
		for i, object := range objects {
			if err := read.Add(object); err != nil {
				return nil, fmt.Errorf("the objects of the files up to %s: %w", name, err)
			}
			keys := []string{fmt.Sprintf("%s#%d", name, i)}
			if len(objects) == 1 { // releases of upstream's plugin differ on which it is
				keys = []string{name, keys[0]}
			}
			all = append(all, document{&cluster.Object{Object: object}, name, keys})
		}
	}
	return all, nil
}

// render returns the objects in a file of the blueprint, those of a List one by one.
func (def definition) render(ctx context.Context, file map[string]any) (objects []map[string]any, err error) {
	name, _ := file["resource_path"].(string)
	if name == "" {
		return nil, errors.New("a file must be a mapping with a resource_path")
	}
	text, err := jinja.RenderFile(ctx, def.Confinement, def.Engine.Files(), name, mapping(file["template_variables"]))
	if err != nil {
		return nil, err
	}
	parsed, err := yaml.DecodeAll(name, []byte(text+"\n"))
	if err != nil {
		return nil, err
	}
	for i, item := range parsed {
		items, isList := mapping(item)["items"].([]any)
		if !isList || mapping(item)["kind"] != "List" {
			items = []any{item}
		}
		for _, item := range items {
			if object := mapping(item); object != nil {
				objects = append(objects, value.CloneMap(object))
			} else if item != nil {
				return nil, fmt.Errorf("%s: document %d is not a mapping", name, i+1)
			}
		}
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no object", name)
	}
	return objects, nil
}

func merge(into, from map[string]any) {
	for key, item := range from {
		if mapping(into[key]) != nil && mapping(item) != nil {
			merge(mapping(into[key]), mapping(item))
		} else {
			into[key] = item
		}
	}
}

// complete checks that an object can be addressed, and drops what an export from a cluster brings along.
func (def definition) complete(d document) error {
	metadata := mapping(d.Object.Object["metadata"])
	if stem := d.GetGenerateName(); stem != "" && metadata["name"] == nil {
		// A name that the server chose could not be found again after a crash.
		d.SetName(fmt.Sprintf("%s%.4x", stem, sha256.Sum256(fmt.Append(nil, def.Self.Mark, d.keys))))
		if name, adopted := mapping(def.Self.Private[givenNamesKey])[nameKey(d.keys...)].(string); adopted {
			d.SetName(name)
		}
	}
	if d.GetAPIVersion() == "" || d.GetKind() == "" || d.GetName() == "" {
		return errors.New("an object needs apiVersion, kind and metadata.name, each as text")
	}
	if labels := metadata["labels"]; labels != nil && mapping(labels) == nil {
		return errors.New("metadata.labels must be a mapping")
	}
	for _, field := range []string{
		"uid", "resourceVersion", "creationTimestamp", "selfLink", "generation", "managedFields",
	} {
		delete(metadata, field)
	}
	delete(mapping(metadata["labels"]), markLabel)
	if isSecret(d.Object) {
		encodeStringData(d.Object)
	}
	return nil
}

// locate returns where in the cluster an object belongs. It moves one of a
// version that the cluster no longer serves to today's.
func (s *step) locate(ctx context.Context, d document) (cluster.Ref, error) {
	written := d.GetAPIVersion()
	resource, err := s.cluster.Lookup(ctx, written, d.GetKind())
	if resource == nil && err == nil {
		var moved bool
		if moved, err = manifest.Modernize(d.Object); err != nil {
			err = plugins.Fatalf("%s %s: %w", d.GetKind(), d.GetName(), err)
		} else if moved {
			s.say(slog.LevelWarn, "%s %s: the cluster does not serve %s, so it is translated to %s",
				d.GetKind(), d.GetName(), written, d.GetAPIVersion())
			resource, err = s.cluster.Lookup(ctx, d.GetAPIVersion(), d.GetKind())
		}
	}
	if resource == nil && err == nil {
		// An operator may be about to define a custom kind.
		err = fmt.Errorf("the cluster has no kind %s in %s", d.GetKind(), written)
		if manifest.BuiltIn(written) {
			err = plugins.Fatal(err)
		}
	}
	if err != nil {
		return cluster.Ref{}, err
	}
	namespace := ""
	if resource.Namespaced {
		namespace = s.namespaceOf(d)
	}
	d.SetNamespace(namespace)
	return cluster.Ref{
		APIVersion: d.GetAPIVersion(), Kind: d.GetKind(), Resource: resource.Name, Namespace: namespace, Name: d.GetName(),
	}, nil
}
