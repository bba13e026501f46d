package heat

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	launchConfigType = "AWS::AutoScaling::LaunchConfiguration"
	instanceType     = "AWS::EC2::Instance"
)

// restaters finish the resources that are more than their properties, as by turning one of
// CloudFormation's types into its like in HOT. Each gets the properties as they were given, and as they were fitted.
var restaters map[string]func(s *stack, r *resource, given, fitted map[string]any) *resource

func init() {
	restaters = map[string]func(*stack, *resource, map[string]any, map[string]any) *resource{
		"AWS::CloudFormation::Stack":         (*stack).restateStack,
		"AWS::AutoScaling::AutoScalingGroup": (*stack).restateGroup,
		"OS::Heat::InstanceGroup":            (*stack).restateGroup,
		remoteStackType:                      (*stack).restateRemote,
		// It does nothing by itself: a group takes its properties.
		launchConfigType: func(_ *stack, r *resource, _, _ map[string]any) *resource { return r },
	}
}

func (s *stack) restateStack(r *resource, _, fitted map[string]any) *resource {
	url, hasURL := s.static(fitted["TemplateURL"], r.pos).(string)
	parameters, hasParameters := open(fitted["Parameters"]).(map[string]any)
	if !hasParameters {
		parameters, hasParameters = s.static(fitted["Parameters"], r.pos).(map[string]any)
	}
	if !hasURL || !hasParameters {
		return unresolved
	}
	if fitted["TimeoutInMinutes"] != nil {
		s.Warnf(r.written.Value.Find("TimeoutInMinutes").Pos,
			"TimeoutInMinutes has no effect: each resource's wait has its own deadline")
	}
	r.resolution = resolution{file: s.template.location.Join(url).String()}
	r.properties, r.written = parameters, r.written.Value.Find("Parameters")
	return s.nest(r, parameters)
}

func (s *stack) restateGroup(r *resource, given, fitted map[string]any) *resource {
	named := given["LaunchConfigurationName"]
	at := slices.IndexFunc(r.requires, func(required *resource) bool {
		return required.is(launchConfigType) && value.Equal(required.launchName(), named)
	})
	if at < 0 {
		if named != nil && named != unknown {
			s.reportProblems(
				r,
				[]problem{
					{
						path: []string{"LaunchConfigurationName"},
						text: "must refer to an " + launchConfigType + " of the same template",
					},
				},
			)
		}
		return unresolved
	}
	config := r.requires[at]
	instance := value.CloneMap(schemaOf(config.properties))
	if tags := s.memberTags(r, fitted["Tags"]); tags != nil {
		instance["Tags"] = tags
	}
	if fitted["VPCZoneIdentifier"] != nil {
		instance["SubnetId"] = (&evaluator{stack: s, at: r.pos}).pick("get_path", fitted["VPCZoneIdentifier"],
			[]any{int64(0)})
	}
	restated := map[string]any{
		"resource": map[string]any{"type": instanceType, "properties": instance, "metadata": config.metadata},
		"min_size": int64(0), "max_size": int64(maxResources), "rolling_updates": s.restateUpdatePolicy(r),
	}
	for from, to := range map[string]string{
		"MinSize": "min_size", "MaxSize": "max_size", "DesiredCapacity": "desired_capacity",
		"Size": "desired_capacity", "Cooldown": "cooldown",
	} {
		if fitted[from] != nil {
			restated[to] = fitted[from]
		}
	}
	r.kind, r.node.Types = s.library[autoScalingType], plan.Hierarchy{autoScalingType, r.typeName}
	r.properties = s.fitProperties(r, restated)
	group := s.groupBuilder().group(r)
	// Guests ask for their metadata by the launch configuration's name.
	if inside, postponed := r.node.Properties[plan.ChildrenProperty].(map[string]any); postponed {
		inside["launch_configuration"] = string(config.node.ID)
	}
	return group
}

// memberTags adds to a group's tags those by which alarms find its members, if the members take tags.
func (s *stack) memberTags(group *resource, given any) any {
	tags, isList := given.([]any)
	member, _ := s.registry.below(group.name, group.via).resolve(s.library, instanceType, "", map[string]bool{})
	if d := s.documents[member.file]; given != nil && !isList ||
		d != nil && s.compilation.template(d) != nil && s.compilation.template(d).parameters["Tags"] == nil {
		return given
	}

	tag := func(key string) any { return map[string]any{"Key": key, "Value": physicalName(group.node.ID)} }
	meters := func(tag map[string]any) bool { return strings.HasPrefix(value.Text(tag["Key"]), "metering.") }
	if tags = slices.Clone(tags); !slices.ContainsFunc(mappingsIn(tags), meters) {
		tags = append(tags, tag("metering.groupname"))
	}
	if group.kind.name == "AWS::AutoScaling::AutoScalingGroup" {
		tags = append(tags, tag("metering.AutoScalingGroupName"))
	}
	return tags
}

func (s *stack) restateUpdatePolicy(r *resource) map[string]any {
	restated := map[string]any{}
	policies, _ := open(r.updatePolicy).(map[string]any)
	for _, name := range []string{"RollingUpdate", "AutoScalingRollingUpdate"} {
		policy, _ := open(policies[name]).(map[string]any)
		for from, to := range map[string]string{"MinInstancesInService": "min_in_service", "MaxBatchSize": "max_batch_size"} {
			if policy[from] != nil {
				restated[to] = policy[from]
			}
		}
		if text, stated := s.static(policy["PauseTime"], r.pos).(string); stated {
			pause, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(text, "PT")))
			restated["pause_time"] = pause.Seconds()
			if err != nil {
				s.Errorf(r.pos, "the PauseTime of %q must be a duration such as PT1M30S", r.name)
			}
		}
	}
	return restated
}

// launchName is the reference of a launch configuration. It changes with the configuration, which Heat replaces.
func (r *resource) launchName() any {
	edition := sha256.Sum256([]byte(value.SpacedJSON(value.Written(value.Mask([]any{r.properties, r.metadata})))))
	return &value.Call{Name: "edition_name", Args: []any{string(r.node.ID), hex.EncodeToString(edition[:8])}}
}
