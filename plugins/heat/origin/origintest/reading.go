package origintest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const mask = "******"

// refusal is the message of a 400.
type refusal string

func (h *Heat) addRoutes() {
	const root, oneStack = "/v1/{project}", "/v1/{project}/stacks/{name}/{id}"
	missing := object{"error": object{"type": "EntityNotFound", "message": "It could not be found."}}
	h.routes.HandleFunc("GET "+root+"/build_info", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, object{"api": object{"revision": h.revision}, "engine": object{"revision": h.revision}})
	})
	h.routes.HandleFunc("GET "+root+"/stacks", h.list)
	for _, kind := range []string{"software_config", "software_deployment"} {
		h.routes.HandleFunc(root+"/"+kind+"s/{id}", func(w http.ResponseWriter, r *http.Request) {
			switch path := kind + "s/" + r.PathValue("id"); {
			case h.software[path] == nil:
				respond(w, http.StatusNotFound, missing)
			case r.Method != http.MethodDelete:
				respond(w, http.StatusOK, object{kind: h.software[path]})
			case h.software["software_deployments/"+strings.TrimPrefix(r.PathValue("id"), "derived-")] != nil &&
				kind == "software_config":
				respond(w, http.StatusBadRequest, object{"error": object{"message": "It is still referenced."}})
			default:
				delete(h.software, path)
				respond(w, http.StatusNoContent, nil)
			}
		})
	}
	for route, answer := range map[string]func(*stack, *http.Request) any{
		"GET ": (*stack).show, "GET /environment": (*stack).environment, "GET /resources": (*stack).resources,
		"GET /template":  func(s *stack, _ *http.Request) any { return s.template },
		"GET /files":     func(s *stack, _ *http.Request) any { return s.files() },
		"GET /snapshots": func(s *stack, _ *http.Request) any { return object{"snapshots": make([]object, s.snapshots)} },
		"GET /resources/{resource}": func(s *stack, r *http.Request) any {
			return object{"resource": object{"attributes": s.Resources[r.PathValue("resource")].Attributes}}
		},
		"GET /resources/{resource}/metadata": func(s *stack, r *http.Request) any {
			return object{"metadata": s.metadata[r.PathValue("resource")]}
		},
		"GET /resources/{resource}/events": func(s *stack, r *http.Request) any {
			if s.moved[r.PathValue("resource")] == nil {
				return object{"events": []any{}}
			}
			return object{"events": []object{{"id": "last"}}}
		},
		"GET /resources/{resource}/events/last": func(s *stack, r *http.Request) any {
			return object{"event": object{"resource_properties": s.moved[r.PathValue("resource")]}}
		},
		"PATCH /preview": (*stack).preview, "PATCH ": h.update, "DELETE ": h.delete,
	} {
		method, suffix, _ := strings.Cut(route, " ")
		h.routes.HandleFunc(method+" "+oneStack+suffix, func(w http.ResponseWriter, r *http.Request) {
			if s := h.stacks[r.PathValue("id")]; s != nil && s.Name == r.PathValue("name") {
				reply := answer(s, r)
				if message, refused := reply.(refusal); refused {
					respond(w, http.StatusBadRequest, object{"error": object{"message": message}})
				} else {
					respond(w, http.StatusOK, reply)
				}
			} else {
				respond(w, http.StatusNotFound, missing)
			}
		})
	}
}

// list answers as to an administrator: with every project's stacks.
func (h *Heat) list(w http.ResponseWriter, r *http.Request) {
	query, listed := r.URL.Query(), []object{}
	limit, _ := strconv.Atoi(query.Get("limit"))
	for _, id := range slices.Sorted(maps.Keys(h.stacks)) {
		s := h.stacks[id]
		project := cmp.Or(s.root().Project, r.PathValue("project"))
		if id > query.Get("marker") && len(listed) < limit && (s.parent == nil || query.Has("show_nested")) &&
			cmp.Or(query.Get("name"), s.Name) == s.Name && cmp.Or(query.Get("id"), id) == id &&
			cmp.Or(query.Get("tenant"), project) == project {
			listed = append(listed, object{"id": id, "stack_name": s.Name, "project": project})
		}
	}
	respond(w, http.StatusOK, object{"stacks": listed})
}

func (s *stack) files() map[string]string {
	files := map[string]string{}
	maps.Copy(files, s.root().Files)
	return files
}

func (s *stack) declarations() object {
	return cloud.AsObject(either(s.template, "parameters", "Parameters"))
}

func isHidden(declaration object) bool {
	return declaration.Flag("hidden") || declaration.Flag("NoEcho")
}

func (s *stack) parameter(name string) any {
	if given, found := s.Parameters[name]; found {
		return given
	} else if given, found := parse(s.root().Environment).Object("parameter_defaults")[name]; found {
		return given
	}
	return either(s.declarations().Object(name), "default", "Default")
}

func stamp(at time.Time) any {
	if at.IsZero() {
		return nil
	}
	return at.UTC().Format(time.RFC3339)
}

func (s *stack) show(*http.Request) any {
	parameters, outputs := object{"OS::stack_id": s.ID}, []object{}
	for name := range s.declarations() {
		declaration := s.declarations().Object(name)
		parameters[name] = shownAs(declaration.Text("type")+declaration.Text("Type"), s.parameter(name))
		if isHidden(declaration) {
			parameters[name] = mask
		}
	}
	for name, output := range s.Outputs {
		outputs = append(outputs, object{"output_key": name, "output_value": output})
	}
	shown := object{
		"id": s.ID, "stack_name": s.Name, "stack_status": s.status, "stack_status_reason": "as the test has it",
		"parameters": parameters, "outputs": outputs, "tags": s.Tags, "disable_rollback": s.DisableRollback,
		"creation_time": stamp(s.CreatedAt), "updated_time": stamp(s.UpdatedAt), "timeout_mins": int(s.Timeout.Minutes()),
	}
	if s.parent != nil {
		shown["parent"] = s.parent.ID
	}
	return object{"stack": shown}
}

func (s *stack) environment(*http.Request) any {
	environment := object{}
	maps.Copy(environment, parse(s.root().Environment))
	environment["parameters"] = maps.Clone(map[string]any(s.Parameters))
	declarations := object{}
	for _, content := range s.root().Files {
		maps.Copy(declarations, cloud.AsObject(either(parse(content), "parameters", "Parameters")))
	}
	maps.Copy(declarations, s.declarations())
	for _, section := range []object{environment.Object("parameters"), environment.Object("parameter_defaults")} {
		for name := range section {
			if isHidden(declarations.Object(name)) {
				section[name] = mask
			}
		}
	}
	return environment
}

func (s *stack) resources(*http.Request) any {
	listed := []object{}
	for name, r := range s.Resources {
		item := object{
			"resource_name": name, "resource_type": r.Type, "physical_resource_id": r.ID,
			"creation_time": stamp(r.CreatedAt), "resource_status": cmp.Or(s.statuses[name], "CREATE_COMPLETE"),
			"resource_status_reason": "as the test has it", "required_by": s.users(name),
		}
		if r.Nested != nil {
			href := "http://heat.invalid/v1/project/stacks/" + r.Nested.Name + "/" + r.Nested.ID
			item["links"] = []object{{"rel": "nested", "href": href}}
		}
		listed = append(listed, item)
	}
	return object{"resources": listed}
}

// users names the resources that refer to one.
func (s *stack) users(name string) (names []string) {
	var refers func(v any) bool
	refers = func(v any) bool {
		items, _ := v.([]any)
		call := cloud.AsObject(v)
		path := append(call.List("get_attr"), call.List("Fn::GetAtt")...)
		return either(call, "get_resource", "Ref") == name || len(path) > 0 && path[0] == name ||
			slices.ContainsFunc(slices.AppendSeq(items, maps.Values(call)), refers)
	}
	for other, definition := range definitions(s.template) {
		if refers(definition) {
			names = append(names, other)
		}
	}
	return names
}
