package manager

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

const agentProperty = "cloudify_agent"

// instancesFrom returns the records of a source's instances, and the counts to which it has been scaled.
func instancesFrom(
	p *plan.Plan, d *estate.Deployment, listed []*estate.Instance,
) (records []*model.Instance, counts map[string]int, err error) {
	nodes := make(map[string]*plan.Node, len(p.Nodes))
	for _, node := range p.Nodes {
		nodes[string(node.ID)] = node
	}
	byID := make(map[string]*estate.Instance, len(listed))
	for _, instance := range listed {
		byID[instance.ID] = instance
	}
	agents := make(map[string]*estate.Agent, len(d.Agents))
	for _, agent := range d.Agents {
		if agent.State != "deleted" {
			agents[agent.Instance] = agent
		}
	}
	var failed []string
	var places []*plan.Instance
	for _, instance := range listed {
		record, err := instanceFrom(instance, nodes[instance.Node], byID)
		if err != nil {
			return nil, nil, fmt.Errorf("instance %.300q: %w", instance.ID, err)
		}
		if record.State != lifecycle.Started && !record.State.Absent() {
			failed = append(failed, fmt.Sprintf("%s is %.30q", record.ID, record.State))
		} else if record.State == lifecycle.Started {
			describeAgent(record, agents[instance.ID])
		}
		records, places = append(records, record), append(places, &record.Instance)
	}
	if len(failed) > 0 {
		return nil, nil, fmt.Errorf("it has instances that are neither started nor absent (%s): heal, start or "+
			"uninstall it at the source", abridge(failed))
	} else if len(listed) == 0 && slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.Counts.Default > 0 }) {
		return nil, nil, errors.New("the source lists none of its instances")
	}
	number(places)
	counts, err = plan.Recognize(p, places)
	return records, counts, err
}

func instanceFrom(from *estate.Instance, node *plan.Node, byID map[string]*estate.Instance) (*model.Instance, error) {
	if node == nil {
		return nil, fmt.Errorf("the blueprint has no node %.300q: finish or repeat its update at the source", from.Node)
	}
	// The store finds a node's instances by this form.
	if suffix, ofNode := strings.CutPrefix(from.ID, from.Node+"_"); !ofNode || strings.Contains(suffix, "_") ||
		!validID().MatchString(suffix) {
		return nil, errors.New("its id is not its node's with a suffix")
	} else if from.Host != "" && byID[from.Host] == nil {
		return nil, fmt.Errorf("its host %.300q is not listed", from.Host)
	}
	record := model.NewInstance(&plan.Instance{
		ID: plan.InstanceID(from.ID), Node: node.ID, Host: plan.InstanceID(from.Host), Index: from.Index,
	})
	for _, group := range from.Groups {
		record.Groups = append(record.Groups, plan.GroupCopy(group))
	}
	for _, link := range from.Relationships {
		target := byID[link.Target]
		if target == nil {
			return nil, fmt.Errorf("it is related to %.300q, which is not listed", link.Target)
		}
		declared := slices.IndexFunc(node.Relationships, func(r plan.Relationship) bool {
			return string(r.Target) == target.Node && r.Types.Type() == link.Type
		})
		record.Links = append(record.Links, plan.Link{Relationship: declared, Target: plan.InstanceID(link.Target)})
	}
	runtime, badRuntime := mappingOf(from.Runtime)
	system, badSystem := mappingOf(from.System)
	record.State, record.Runtime = lifecycle.State(from.State), runtime
	if record.State == lifecycle.Started {
		record.SetSystemProperties(system)
	}
	return record, cmp.Or(badRuntime, badSystem)
}

// number gives an index to those that an old manager has left without one.
func number(instances []*plan.Instance) {
	last := map[plan.NodeID]int{}
	for _, instance := range instances {
		last[instance.Node] = max(last[instance.Node], instance.Index)
	}
	for _, instance := range instances {
		if instance.Index <= 0 {
			last[instance.Node]++
			instance.Index = last[instance.Node]
		}
	}
}

// sourceLogins are the keys of an agent's description that open the source's broker and API. Nothing here needs them.
var sourceLogins = []string{
	"broker_user", "broker_pass", "broker_config", "broker_url", "rest_username", "rest_password", "rest_token",
}

// describeAgent adds what the manager's record of an agent knows, if it has one, to the host's own description.
func describeAgent(record *model.Instance, agent *estate.Agent) {
	described, _ := record.Runtime[agentProperty].(map[string]any)
	maps.DeleteFunc(described, func(key string, _ any) bool { return slices.Contains(sourceLogins, key) })
	if agent == nil {
		return
	}
	described = value.CloneMap(described)
	known := map[string]string{
		"name": agent.ID, "queue": agent.ID, "ip": agent.IP, "version": agent.Version, "install_method": agent.InstallMethod,
	}
	for key, text := range known {
		if !value.Truthy(described[key]) && text != "" {
			described[key] = text
		}
	}
	record.Runtime[agentProperty] = described
}

var credentialSuffixes = []string{"password", "passwd", "_pass", "secret", "token", "private_key", "secret_key"}

// credentialsIn finds, by their keys and their form, the texts in a value that are likely to be credentials.
func credentialsIn(key string, v any) (found []redact.Secret) {
	switch v := v.(type) {
	case map[string]any:
		for name, item := range v {
			found = append(found, credentialsIn(name, item)...)
		}
	case []any:
		for _, item := range v {
			found = append(found, credentialsIn(key, item)...)
		}
	case string:
		key = strings.ToLower(key)
		named := slices.ContainsFunc(credentialSuffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) })
		if named && key != "get_secret" || strings.Contains(v, "PRIVATE KEY-----") {
			return []redact.Secret{{Text: v}}
		}
	}
	return found
}
