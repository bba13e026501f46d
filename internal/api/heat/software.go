package heat

import (
	"errors"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
)

// maxSoftwareBody is Heat's default for any request.
const maxSoftwareBody = 1 << 20

func (s *server) softwareRoutes() []route {
	const configs, deployments = root + "/software_configs", root + "/software_deployments"
	routes := []route{
		{"GET " + configs, auth.View, s.listConfigs},
		{"POST " + configs, auth.Author, s.createConfig},
		{"GET " + configs + "/{config}", auth.View, s.showConfig},
		{"DELETE " + configs + "/{config}", auth.Author, s.deleteConfig},
		{"GET " + deployments, auth.View, s.listDeployments},
		{"POST " + deployments, auth.Author, s.createDeployment},
		{"GET " + deployments + "/metadata/{server}", auth.View, s.showServerMetadata},
		{"GET " + deployments + "/{deployment}", auth.View, s.showDeployment},
		{"PUT " + deployments + "/{deployment}", auth.Author, s.updateDeployment},
		{"DELETE " + deployments + "/{deployment}", auth.Author, s.deleteDeployment},
	}
	for i, r := range routes {
		routes[i].handle = func(asked *request) (answer, error) {
			asked.Body = http.MaxBytesReader(nil, asked.Body, maxSoftwareBody)
			a, err := r.handle(asked)
			if fault.NotFound.Is(err) { // for which Heat has another exception than with stacks
				err = &failure{http.StatusNotFound, "NotFound", fault.Of(err).Message}
			}
			return a, err
		}
	}
	return routes
}

// usersData is any JSON, whose numbers stay as they were written.
type usersData struct{ v any }

func (d *usersData) UnmarshalJSON(text []byte) (err error) {
	d.v, err = value.ParseJSON(text)
	return err
}

// mapping returns nil for null.
func (d usersData) mapping(field string) (value.Map, error) {
	mapping, isMapping := d.v.(map[string]any)
	if !isMapping && d.v != nil {
		return nil, invalid("%s must be a mapping", field)
	}
	return mapping, nil
}

type configSummary struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Group     string    `json:"group"`
	CreatedAt timestamp `json:"creation_time"`
}

func (s *server) listConfigs(r *request) (answer, error) {
	if global, err := flag(r.query, "global_tenant", false); err != nil {
		return answer{}, err
	} else if global {
		return answer{}, fault.New(fault.Forbidden, "Nobody may list the software configs of all projects.")
	}
	all, err := s.Software.Configs(r.Context(), r.who)
	if err != nil {
		return answer{}, err
	}
	slices.Reverse(all)
	shown, _, err := page(all, r.query, func(c plugins.SoftwareConfig) string { return c.ID })
	if err != nil {
		return answer{}, err
	}
	summarize := func(c plugins.SoftwareConfig) configSummary {
		return configSummary{c.ID, c.Name, c.Group, timestamp(c.CreatedAt)}
	}
	return ok(map[string][]configSummary{"software_configs": describeAll(shown, summarize)})
}

func describeConfig(config *plugins.SoftwareConfig) any { return value.Portable(config.Document()) }

func (s *server) createConfig(r *request) (answer, error) {
	body, err := read[struct {
		Name, Group                      string
		Config, Inputs, Outputs, Options usersData
	}](r)
	if err != nil {
		return answer{}, err
	}
	config := &plugins.SoftwareConfig{Name: body.Name, Group: body.Group, Content: value.Map{
		"config": body.Config.v, "inputs": body.Inputs.v, "outputs": body.Outputs.v, "options": body.Options.v,
	}}
	if err := s.Software.CreateConfig(r.Context(), r.who, config); err != nil {
		return answer{}, err
	}
	return ok(map[string]any{"software_config": describeConfig(config)})
}

func (s *server) showConfig(r *request) (answer, error) {
	config, err := s.Software.Config(r.Context(), r.who, r.PathValue("config"))
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]any{"software_config": describeConfig(config)})
}

func (s *server) deleteConfig(r *request) (answer, error) {
	return answer{status: http.StatusNoContent}, s.Software.DeleteConfig(r.Context(), r.who, r.PathValue("config"))
}

func (s *server) showServerMetadata(r *request) (answer, error) {
	configs, err := s.Software.ConfigsFor(r.Context(), r.who, r.PathValue("server"))
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]any{"metadata": describeAll(configs, describeConfig)})
}

type softwareDeployment struct {
	ID        string    `json:"id"`
	Server    string    `json:"server_id"`
	Config    string    `json:"config_id"`
	Inputs    any       `json:"input_values"`
	Outputs   any       `json:"output_values"`
	Action    *string   `json:"action"`
	Status    *string   `json:"status"`
	Reason    string    `json:"status_reason"`
	CreatedAt timestamp `json:"creation_time"`
	UpdatedAt timestamp `json:"updated_time,omitzero"`
}

func describeDeployment(d plugins.SoftwareDeployment) softwareDeployment {
	described := softwareDeployment{
		ID: d.ID, Server: d.Server, Config: d.Config, Inputs: value.Portable(map[string]any(d.Inputs)),
		Action: nullable(d.Action), Status: nullable(string(d.Status)), Reason: d.Reason,
		CreatedAt: timestamp(d.CreatedAt), UpdatedAt: timestamp(d.UpdatedAt),
	}
	if d.Outputs != nil {
		described.Outputs = value.Portable(map[string]any(d.Outputs))
	}
	return described
}

func (s *server) listDeployments(r *request) (answer, error) {
	all, err := s.Software.Deployments(r.Context(), r.who, r.query.Get("server_id"))
	if err != nil {
		return answer{}, err
	}
	return ok(map[string][]softwareDeployment{"software_deployments": describeAll(all, describeDeployment)})
}

func (s *server) showDeployment(r *request) (answer, error) {
	return s.answerDeployment(r, r.PathValue("deployment"))
}

func (s *server) answerDeployment(r *request, id string) (answer, error) {
	deployment, err := s.Software.Deployment(r.Context(), r.who, id)
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]softwareDeployment{"software_deployment": describeDeployment(deployment)})
}

func readDeployment(r *request) (plugins.SoftwareDeployment, error) {
	body, err := read[struct {
		Server  string                 `json:"server_id"`
		Config  string                 `json:"config_id"`
		Inputs  usersData              `json:"input_values"`
		Outputs usersData              `json:"output_values"`
		Action  string                 `json:"action"`
		Status  plugins.SoftwareStatus `json:"status"`
		Reason  string                 `json:"status_reason"`
	}](r)
	inputs, badInputs := body.Inputs.mapping("input_values")
	outputs, badOutputs := body.Outputs.mapping("output_values")
	return plugins.SoftwareDeployment{
		ID: r.PathValue("deployment"), Server: body.Server, Config: body.Config, Inputs: inputs, Outputs: outputs,
		Action: body.Action, Status: body.Status, Reason: body.Reason,
	}, errors.Join(err, badInputs, badOutputs)
}

func (s *server) createDeployment(r *request) (answer, error) {
	asked, err := readDeployment(r)
	if err != nil {
		return answer{}, err
	}
	id, err := s.Software.CreateDeployment(r.Context(), r.who, asked)
	if err != nil {
		return answer{}, err
	}
	return s.answerDeployment(r, id)
}

func (s *server) updateDeployment(r *request) (answer, error) {
	change, err := readDeployment(r)
	if err != nil {
		return answer{}, err
	} else if err := s.Software.UpdateDeployment(r.Context(), r.who, change); err != nil {
		return answer{}, err
	}
	return s.showDeployment(r)
}

func (s *server) deleteDeployment(r *request) (answer, error) {
	err := s.Software.DeleteDeployment(r.Context(), r.who, r.PathValue("deployment"))
	return answer{status: http.StatusNoContent}, err
}
