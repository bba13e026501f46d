package openstack

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// dialect holds what the generations of upstream's plugin spell differently.
type dialect struct {
	// idKey, typeKey and nameKey are runtime properties.
	idKey, typeKey, nameKey string
}

var (
	legacy = &dialect{idKey: "external_id", typeKey: "external_type", nameKey: "external_name"}
	modern = &dialect{idKey: "id", typeKey: "type", nameKey: "name"}
)

// step is one invocation of an operation.
type step struct {
	cloud.Step
	*dialect
	inputs cloud.Object
}

type (
	action  = cloud.Action[*step]
	hook    = cloud.Hook[*step]
	starter = cloud.Starter[*step]
)

// steps starts those of the install and the uninstall, and of operations that are run by name.
func (d *dialect) steps(driver *cloud.Driver) starter {
	return func(call *plugins.Call) (*step, error) { return newStep(driver, d, call, call.Inputs) }
}

func newStep(driver *cloud.Driver, d *dialect, call *plugins.Call, inputs value.Map) (*step, error) {
	// A relationship's other side gives the credentials if its own has none.
	var configs []cloud.Object
	for _, side := range []*plugins.Instance{call.Self, call.Source, call.Target} {
		if side != nil && !slices.ContainsFunc(configs, namesCloud) {
			configs = append(configs, clientConfigs(side.Properties, side.Runtime)...)
		}
	}
	configs = append(configs, clientConfigs(inputs)...)
	common, err := driver.NewStep(call, configs...)
	return &step{Step: common, dialect: d, inputs: cloud.Object(inputs)}, err
}

func clientConfigs(sources ...value.Map) []cloud.Object {
	var configs []cloud.Object
	for _, source := range sources {
		configs = append(configs, cloud.AsObject(source["openstack_config"]), cloud.AsObject(source["client_config"]))
	}
	return configs
}

func namesCloud(config cloud.Object) bool {
	return config.Text("auth_url") != "" || config.Text("username") != "" || config.Text("cloud") != ""
}

// runtime returns the runtime properties of the instance for which the operation runs.
func (s *step) runtime() cloud.Object { return cloud.Object(s.Call.Self.Runtime) }

// id returns the id of that instance's resource.
func (s *step) id() string { return s.runtime().Text(s.idKey) }

func (s *step) warn(format string, args ...any) {
	s.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf(format, args...))
}

// before tells whether the blueprint imports a version of the plugin below major.minor.
func (s *step) before(major, minor int) bool {
	var has [2]int
	count, _ := fmt.Sscanf(s.Call.Plugin.Version, "%d.%d", &has[0], &has[1])
	if count == 0 {
		return s.dialect == legacy && major == 2 && minor > 2
	}
	return slices.Compare(has[:], []int{major, minor}) < 0
}

// isExternal tells whether an instance stands for a resource that it found.
func isExternal(instance *plugins.Instance) bool {
	return cloud.Object(instance.Properties).Flag("use_external_resource") &&
		!cloud.Object(instance.Runtime).Flag(conditionallyCreated)
}

// neighbour is an instance that stands for a resource.
type neighbour struct {
	*plugins.Instance
	id string
}

// as returns the id of an instance's resource, if it has one of this label.
func as(instance *plugins.Instance, label string) (neighbour, bool) {
	if instance == nil {
		return neighbour{}, false
	}
	runtime := cloud.Object(instance.Runtime)
	for _, d := range []*dialect{legacy, modern} {
		if id := runtime.Text(d.idKey); id != "" && runtime.Text(d.typeKey) == d.label(label) {
			return neighbour{instance, id}, true
		}
	}
	return neighbour{}, false
}

// label returns the value of the type's runtime property.
func (d *dialect) label(label string) string {
	if d == modern && label == keyPairLabel {
		return "key_pair"
	}
	return label
}

// neighbours lists the targets with this label, through any type of relationship.
func (s *step) neighbours(ctx context.Context, label string) ([]neighbour, error) {
	relationships, err := s.Call.Engine.Relationships(ctx, s.Call.Self.ID)
	var found []neighbour
	for _, relationship := range relationships {
		n, ok := as(relationship.Target, label)
		if ok && !slices.Contains(idsOf(found), n.id) {
			found = append(found, n)
		}
	}
	return found, err
}

func idsOf(neighbours []neighbour) []string {
	ids := make([]string, len(neighbours))
	for i, n := range neighbours {
		ids[i] = n.id
	}
	return ids
}

// only returns the neighbour with this label, which has no id if there is none.
func (s *step) only(ctx context.Context, label string) (neighbour, error) {
	found, err := s.neighbours(ctx, label)
	if err != nil || len(found) == 0 {
		return neighbour{}, err
	}
	if len(found) > 1 {
		return neighbour{}, plugins.Fatalf("%s may be related to one %s, not %d: %s",
			s.Call.Self.Node, label, len(found), strings.Join(idsOf(found), ", "))
	}
	return found[0], nil
}

// fill sets an empty field to the id of the neighbour with this label, if any.
func (s *step) fill(ctx context.Context, body cloud.Object, field, label string) error {
	if body.Text(field) != "" {
		return nil
	}
	n, err := s.only(ctx, label)
	body.Set(field, n.id)
	return err
}

// require is fill for a field that must be set.
func (s *step) require(ctx context.Context, body cloud.Object, field, label string) error {
	err := s.fill(ctx, body, field, label)
	if err == nil && body.Text(field) == "" {
		return plugins.Fatalf("%s needs %s, or a relationship to a %s", s.Call.Self.Node, field, label)
	}
	return err
}

// lookUp sets a field to the id of the resource with this name or id, if one is given.
func (s *step) lookUp(ctx context.Context, body cloud.Object, field string, kind *cloud.Kind, nameOrID string) error {
	if nameOrID == "" {
		return nil
	}
	id, err := s.Lookup(ctx, kind, nameOrID)
	body.Set(field, id)
	return err
}

// merged returns a copy of the mappings under the given keys, later ones winning by top-level key.
func merged(layers ...layer) (cloud.Object, error) {
	result := cloud.Object{}
	for _, l := range layers {
		mapping := l.source.Object(l.key)
		if mapping == nil && value.Truthy(l.source[l.key]) {
			return nil, plugins.Fatalf("%s must be a mapping, not %s", l.key, value.Legible(l.source[l.key]))
		}
		maps.Copy(result, value.CloneMap(mapping))
	}
	return result, nil
}

type layer struct {
	source cloud.Object
	key    string
}

// mappings returns copies of the items of a field that must be a list of mappings.
func mappings(source cloud.Object, key string) ([]cloud.Object, error) {
	items := cloud.Object{key: value.Clone(source[key])}.Objects(key)
	if value.Truthy(source[key]) && (len(items) == 0 || len(items) != len(source.List(key))) {
		return nil, plugins.Fatalf("%s must be a list of mappings, not %s", key, value.Legible(source[key]))
	}
	return items, nil
}

// rename gives fields the API's names, and drops the empty ones that types have as defaults.
func rename(body cloud.Object, names map[string]string) {
	maps.DeleteFunc(body, func(_ string, item any) bool { return item == "" })
	for _, from := range slices.Sorted(maps.Keys(names)) {
		if item, ok := body[from]; ok {
			delete(body, from)
			if item != nil {
				body[names[from]] = item
			}
		}
	}
}

// listOf returns items as a value.
func listOf[T string | cloud.Object](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
		if object, ok := list[i].(cloud.Object); ok {
			list[i] = map[string]any(object)
		}
	}
	return list
}
