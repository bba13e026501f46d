package origintest

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func bodyOf(r *http.Request) object {
	data, _ := io.ReadAll(r.Body)
	parsed, _ := value.ParseJSON(data)
	return cloud.AsObject(parsed)
}

func propertiesOf(definition object) object {
	return cloud.AsObject(either(definition, "properties", "Properties"))
}

func (s *stack) preview(r *http.Request) any {
	request, changes := bodyOf(r), map[string][]object{}
	wanted := definitions(request.Object("template"))
	for name := range s.Resources {
		verdict := "unchanged"
		switch {
		case wanted[name] == nil:
			verdict = "deleted"
		case s.Resources[name].Type == "AWS::EC2::VolumeAttachment" &&
			propertiesOf(wanted.Object(name)).Object("VolumeId")["Ref"] != nil:
			return refusal("Update to properties VolumeId of " + name + " is not supported.")
		case s.verdicts[name] != "":
			verdict = s.verdicts[name]
		case s.Resources[name].Nested != nil || s.moves(name, request.Object("template")):
			verdict = "updated"
		}
		changes[verdict] = append(changes[verdict], object{"resource_name": name, "stack_name": s.Name})
	}
	for name := range wanted {
		if definitions(s.template)[name] == nil {
			resolved := object{}
			for key, expression := range cloud.AsObject(either(wanted.Object(name), "metadata", "Metadata")) {
				resolved[key] = s.evaluate(key, cloud.AsObject(expression), request)
			}
			changes["added"] = append(changes["added"], object{"resource_name": name, "metadata": resolved})
		}
	}
	return object{"resource_changes": changes}
}

// moves tells whether a template would change a property that was given to Move. It follows a path into a default.
func (s *stack) moves(name string, template object) bool {
	for key, applied := range s.moved[name] {
		var now any
		for i, step := range propertiesOf(definitions(template).Object(name)).Object(key).List("get_param") {
			switch {
			case i == 0:
				now = template.Object("parameters").Object(value.Text(step))["default"]
			case cloud.AsObject(step)["get_param"] == "OS::stack_name":
				now = cloud.AsObject(now)[s.Name]
			default:
				now = cloud.AsObject(now)[value.Text(step)]
			}
		}
		if !value.Equal(now, applied) {
			return true
		}
	}
	return false
}

// evaluate gives a parameter's value, or for a group the properties under which it would stay as it is.
func (s *stack) evaluate(key string, expression, request object) any {
	if name, isParameter := either(expression, "get_param", "Ref").(string); isParameter {
		if slices.Contains(request.List("clear_parameters"), any(name)) {
			return parse(s.root().Environment).Object("parameter_defaults")[name]
		}
		return s.parameter(name)
	} else if r := s.Resources[key]; r != nil && r.Nested != nil && strings.Contains(r.Type, "::") {
		members, servers := slices.Collect(maps.Keys(r.Nested.Resources)), object{}
		for _, name := range members {
			servers[name] = "a server"
		}
		return object{
			"count": len(members), "Size": len(members), "resources": members, "servers": servers,
			"desired_capacity": expression["desired_capacity"], "DesiredCapacity": expression["DesiredCapacity"],
		}
	}
	return nil
}

// start has an action end later, in failure if the test has asked for that.
func (h *Heat) start(s *stack, action string, end func()) any {
	s.status, h.changes = action+"_IN_PROGRESS", append(h.changes, action+" "+s.path)
	copied := *s.LiveStack
	s.LiveStack, copied.UpdatedAt = &copied, s.UpdatedAt.Add(time.Hour)
	h.background = append(h.background, func() {
		if s.status = action + "_COMPLETE"; s.failsNext == action {
			s.status, s.failsNext = action+"_FAILED", ""
		} else {
			end()
		}
	})
	return nil
}

func (h *Heat) update(s *stack, r *http.Request) any {
	request := bodyOf(r)
	return h.start(s, "UPDATE", func() { h.apply(s, request.Object("template"), request.Object("files")) })
}

// apply passes an update on to all below, where it brings back the templates that the parents define.
func (h *Heat) apply(s *stack, template, files object) {
	for name, r := range s.Resources {
		before, after := definitions(s.template).Object(name), definitions(template).Object(name)
		properties := propertiesOf(after)
		capacity, _ := either(properties, "desired_capacity", "DesiredCapacity").(int64)
		switch {
		case after == nil:
			h.harmed(s, name, "deleted")
		case s.verdicts[name] != "":
			h.harmed(s, name, s.verdicts[name])
		case s.moves(name, template):
			h.harmed(s, name, "updated")
		case isDeployment(r) && !value.Equal(map[string]any(before), map[string]any(after)) &&
			(properties["actions"] == nil || slices.Contains(properties.List("actions"), "UPDATE")):
			h.harmed(s, name, "run again")
		case r.Nested != nil && capacity > 0 && int(capacity) != len(h.stacks[r.Nested.ID].Resources):
			h.harmed(s, name, "resized")
		}
		if r.Nested != nil {
			nested := h.stacks[r.Nested.ID]
			if files[r.Type] != nil {
				nested.original = parse(files.Text(r.Type))
			}
			h.apply(nested, nested.original, files)
		}
	}
	s.template = template
}

func (h *Heat) delete(s *stack, _ *http.Request) any {
	return h.start(s, "DELETE", func() { h.forget(s) })
}

func (h *Heat) forget(s *stack) {
	delete(h.stacks, s.ID)
	if s.snapshots > 0 {
		h.harmed(s, "", "backups deleted")
	}
	for name, r := range s.Resources {
		switch definition := definitions(s.template).Object(name); {
		case either(definition, "deletion_policy", "DeletionPolicy") == "Retain" || definition["external_id"] != nil:
		case r.Nested != nil && h.stacks[r.Nested.ID] != nil:
			h.forget(h.stacks[r.Nested.ID])
		default:
			h.harmed(s, name, "deleted")
		}
	}
}
