package origin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// Findings are what a take-over has to tell.
type Findings struct {
	// Refusals forbid it.
	Refusals []Finding `json:"refusals,omitempty"`
	// Losses are what stops working when Heat lets go.
	Losses []Finding `json:"losses,omitempty"`
}

// Finding is about one resource, or with no Resource about the stack. It holds no secret.
type Finding struct {
	// Resource is a path from the root, as in "web/0/server".
	Resource string `json:"resource,omitempty"`
	Reason   string `json:"reason"`
}

func (f Finding) String() string {
	if f.Resource == "" {
		return f.Reason
	}
	return fmt.Sprintf("resource %q: %s", f.Resource, f.Reason)
}

func (r *resource) finding(format string, args ...any) Finding {
	return Finding{r.path(), fmt.Sprintf(format, args...)}
}

func (s *stack) finding(format string, args ...any) Finding {
	if s.owner != nil {
		return s.owner.finding(format, args...)
	}
	return Finding{Reason: fmt.Sprintf(format, args...)}
}

// refuse returns a fatal error that lists some findings, or nil for none.
func (s *stack) refuse(findings []Finding) error {
	if len(findings) == 0 {
		return nil
	}
	reasons := make([]string, len(findings))
	for i, finding := range findings {
		reasons[i] = finding.String()
	}
	return plugins.Fatalf("Heat cannot let go of stack %s: %s", s.name, strings.Join(reasons, "; "))
}

// refusals lists what can be told without a preview.
func (s *stack) refusals() (found []Finding) {
	for _, below := range s.stacks() {
		if !isMade(below.status()) {
			found = append(found, below.finding("the stack is %s", below.state()))
		}
		if below.isBusy() {
			return found // what is below it is in flux
		}
		found = append(found, below.resourceRefusals()...)
	}
	for _, reason := range restrictions(s.environment.child("resource_registry").child("resources"), "") {
		found = append(found, s.finding("%s", reason))
	}
	if s.environment.child("resource_registry").child("resources").child("*").get("restricted_actions") == "replace" &&
		s.isRetained() { // its template would have every resource outlast an uninstall
		found = append(found, s.finding("an earlier adoption has changed its template to retain all: finish that one, "+
			"or update the stack in Heat with its own template"))
	}
	return append(found, s.snapshotRefusals()...)
}

func (s *stack) snapshotRefusals() (found []Finding) {
	for _, below := range s.stacks() {
		if below.snapshots > 0 {
			found = append(found, below.finding("the stack has snapshots, whose backups Heat would delete with it"))
		}
	}
	return found
}

func (s *stack) resourceRefusals() (found []Finding) {
	for _, r := range s.resources {
		switch {
		case r.status == "INIT_COMPLETE":
			found = append(found, r.finding("it has never been made"))
		case !isMade(r.status):
			found = append(found, r.finding("it is %s: %s", r.status, r.reason))
		case r.isExternal():
		case r.is(disturbedKinds):
			found = append(found, r.finding("any update in Heat would change this %s", r.kind))
		case r.isSpared():
		case slices.Contains(r.scripted, "UPDATE"):
			found = append(found, r.finding("Heat would run its component's script for UPDATE or that for DELETE"))
		case r.is(deploymentKinds) && !s.template.propertiesOf(r.name).has("server"):
			found = append(found, r.finding("a function gives all its properties, so its actions cannot be turned off"))
		}
	}
	return found
}

// restrictions lists what in a registry's resources would stop an update or a delete.
func restrictions(resources *mapping, prefix string) (reasons []string) {
	for pattern, entry := range resources.all() {
		settings := asMapping(entry)
		for _, key := range []string{"hooks", "restricted_actions"} {
			for _, item := range append(settings.list(key), settings.get(key)) {
				if word := textOf(item); strings.HasSuffix(word, "update") || strings.HasSuffix(word, "delete") {
					reasons = append(reasons, fmt.Sprintf("the environment has %q among the %s of %q",
						word, key, prefix+pattern))
				}
			}
		}
		reasons = append(reasons, restrictions(settings, prefix+pattern+"/")...)
	}
	return reasons
}

// losses lists what depends on Heat's URLs, or on the users that it has made for the stack.
func (s *stack) losses(ctx context.Context) (found []Finding, err error) {
	outputs, err := s.readOutputs(ctx)
	if err != nil {
		return nil, err
	}
	for r := range s.everyResource() {
		switch holders := strings.Join(r.holders(), ", "); {
		case r.is(serverKinds) && !r.isExternal():
			reply, err := r.get(ctx, "/metadata")
			if err != nil {
				return nil, err
			}
			if polls(reply.child("metadata").child("os-collect-config")) {
				found = append(found, r.finding("its guest polls Heat for software deployments"))
			}
		case r.kind == accessKey && holders != "":
			found = append(found, r.finding("its key stops working, and was given to %s", holders))
		case r.is(handleKinds) && r.isAwaited(): // the signals have come, or the stack would not be complete
		case r.is(handleKinds+" "+policyKinds) && holders != "":
			found = append(found, r.finding("its URL stops working, and was given to %s", holders))
		case r.is(handleKinds + " " + policyKinds):
			if output := r.shownIn(outputs); output != "" {
				found = append(found, r.finding("its URL stops working, and is shown by the output %s", output))
			}
		}
	}
	return found, nil
}

func (r *resource) isAwaited() bool {
	return slices.ContainsFunc(r.requiredBy, func(name string) bool {
		user := r.stack.resource(name)
		return user != nil && user.is(conditionKinds)
	})
}

func polls(settings *mapping) bool {
	return slices.ContainsFunc([]string{"heat", "cfn", "zaqar", "request"}, func(collector string) bool {
		for _, setting := range settings.child(collector).all() {
			if setting != nil { // Heat blanks the settings of a former transport
				return true
			}
		}
		return false
	})
}

// holders names the resources that use this one, except those which a take-over points elsewhere.
func (r *resource) holders() (names []string) {
	for _, name := range r.requiredBy {
		user := r.stack.resource(name)
		if user != nil && !user.is(conditionKinds) && !strings.HasSuffix(user.kind, "Alarm") {
			names = append(names, user.path())
		}
	}
	return names
}

// shownIn names an output that holds one of the resource's URLs.
func (r *resource) shownIn(outputs *mapping) string {
	for name, output := range outputs.all() {
		if strings.Contains(new(mapping).set("", output).String(), r.stack.id+"/resources/"+r.name) {
			return name
		}
	}
	return ""
}
