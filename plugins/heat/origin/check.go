package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// CheckRelease has Heat preview the updates that Release would make, and lists why they cannot be made: above all,
// each resource that they would touch. It changes nothing.
func (h *Heat) CheckRelease(ctx context.Context, live *plugins.LiveStack) ([]Finding, error) {
	root := h.stack(live.Name, live.ID)
	if err := root.load(ctx); err != nil {
		return nil, err
	}
	return root.checkAgainst(ctx, live)
}

func (s *stack) checkAgainst(ctx context.Context, live *plugins.LiveStack) ([]Finding, error) {
	found := s.refusals()
	if len(found) == 0 {
		found = s.changesSince(live)
	}
	if len(found) == 0 && !timeOf(s.shown.text("updated_time")).Equal(live.UpdatedAt) {
		found = []Finding{s.finding("the stack has been updated since it was read")}
	}
	if len(found) > 0 {
		return found, nil
	}
	_, found, err := s.planUpdate(ctx)
	return found, err
}

// changesSince lists the resources that have come, gone or been replaced.
func (s *stack) changesSince(live *plugins.LiveStack) (found []Finding) {
	for _, r := range s.resources {
		switch read := live.Resources[r.name]; {
		case read == nil:
			found = append(found, r.finding("Heat has added it (%s) since the stack was read", r.id))
		case read.ID != r.id:
			found = append(found, r.finding("Heat has replaced it (by %s) since the stack was read", r.id))
		case r.nested != nil && read.Nested != nil:
			found = append(found, r.nested.changesSince(read.Nested)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(live.Resources)) {
		if s.resource(name) == nil {
			found = append(found, Finding{s.pathOf(name), "Heat has deleted it since the stack was read"})
		}
	}
	return found
}

// planUpdate returns the request that retains the stack's own resources, and what speaks against sending it.
// Heat passes any update on to each stack below, so those are previewed too.
func (s *stack) planUpdate(ctx context.Context) (request *mapping, found []Finding, err error) {
	if request, found, err = s.draftUpdate(ctx); err != nil || len(found) == 0 {
		return request, found, err
	}
	if some, err := s.keepProperties(ctx, found); err != nil || !some {
		return request, found, err
	}
	return s.draftUpdate(ctx)
}

func (s *stack) draftUpdate(ctx context.Context) (request *mapping, found []Finding, err error) {
	c := &checker{files: &mapping{}, steadied: map[*stack]bool{s: true}}
	if err := c.steadyFiles(ctx, s); err != nil {
		return nil, nil, err
	}
	request = new(mapping).set("template", s.retaining()).set("files", c.files).set("disable_rollback", true).
		set("environment", s.forbidReplacing())
	if err = c.checkStack(ctx, s, nil); err == nil && len(c.found) == 0 {
		err = c.checkRequest(ctx, s, request)
	}
	return request, c.found, err
}

// forbidReplacing returns an environment under which Heat fails rather than replace what a preview has passed.
func (s *stack) forbidReplacing() *mapping {
	environment, all := &mapping{}, s.stacks()
	level := environment.ensure("resource_registry").ensure("resources")
	for range all[len(all)-1].depth() - s.depth() + 1 {
		level = level.ensure("*").set("restricted_actions", "replace")
	}
	return environment
}

// checker gathers what one update would touch.
type checker struct {
	// files are those that the update replaces, and steadied the stacks that then have their steady template.
	files    *mapping
	steadied map[*stack]bool
	found    []Finding
}

// steadyFiles replaces the files of the nested templates that are not steady as they are.
func (c *checker) steadyFiles(ctx context.Context, top *stack) error {
	var files map[string]any
	for _, s := range top.stacks()[1:] {
		steady := s.steady()
		if s.owner.is(groupKinds) || steady.String() == s.template.String() {
			continue
		}
		if files == nil {
			reply, err := top.get(ctx, "/files")
			if err != nil {
				return err
			}
			files = map[string]any{}
			for name, content := range reply.all() {
				files[name] = plain(parseFile(name, textOf(content)).resources())
			}
		}
		if resources := files[s.owner.kind]; value.Equal(resources, plain(s.template.resources())) {
			c.files.set(s.owner.kind, steady.String())
			c.steadied[s] = true
		}
	}
	return nil
}

// note makes a finding of Heat's refusal to preview, and returns any other error.
func (c *checker) note(s *stack, err error) error {
	if !cloud.IsFatal(err) {
		return err
	}
	finding := s.finding("%v", err)
	if missingName.MatchString(finding.Reason) {
		finding.Reason += ". Heat updates no stack that names what is gone: until the adoption has ended, " +
			"let any image, key pair or flavor have that as its name"
	}
	c.found = append(c.found, finding)
	return nil
}

// missingName matches Heat's words for an image, a key pair or a flavor that it does not find.
var missingName = regexp.MustCompile(`No (images|Flavor) matching|The (Image|Key|Flavor) \(.*\) could not be found`)

// checkStack previews the stack's template under some parameters, with no new policy: that Heat would count as a
// change of each resource.
func (c *checker) checkStack(ctx context.Context, s *stack, parameters *mapping) error {
	request := new(mapping).set("files", c.files).set("parameters", parameters.clone())
	source := s.template
	if c.steadied[s] {
		source = s.steady()
	}
	pinned, err := pinner{s, request}.pin(ctx, source.resources())
	if err != nil {
		return c.note(s, err)
	}
	expressions := &mapping{}
	for _, r := range s.resources {
		if r.passesUpdatesOn() || r.mayUseFormerNames() {
			expressions.set(r.name, asMapping(pinned).child(r.name).get(source.word("properties")))
		}
	}
	changes, err := s.preview(ctx, request.set("template", source.probing(asMapping(pinned), expressions)), false)
	if err != nil {
		return c.note(s, err)
	}
	for _, verdict := range []string{"replaced", "updated", "added", "deleted"} {
		for _, name := range namesOf(changes.children(verdict)) {
			if wrong, err := s.resource(name).isMisjudged(ctx, verdict, probed(changes).child(name)); err != nil {
				return err
			} else if !wrong && name != probeName {
				c.found = append(c.found, touched(s.pathOf(name), verdict))
			}
		}
	}
	for _, r := range s.resources {
		if r.passesUpdatesOn() {
			err = c.checkBehind(ctx, r, probed(changes).child(r.name))
		} else if r.is(handleKinds) {
			err = c.checkSignals(ctx, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *resource) passesUpdatesOn() bool {
	return r.nested != nil || r.kind == remoteStack && !r.isExternal()
}

// mayUseFormerNames tells of a property such as network_id, which Heat has since called network.
func (r *resource) mayUseFormerNames() bool {
	return slices.ContainsFunc(r.stack.template.propertiesOf(r.name).names(), func(key string) bool {
		return strings.HasSuffix(key, "_id")
	})
}

// isMisjudged knows where a preview tells of a change that the update would not make. It lists as updated whatever
// has a stack behind it, and as replaced whatever gives a required property under its former name.
func (r *resource) isMisjudged(ctx context.Context, verdict string, properties *mapping) (bool, error) {
	switch {
	case r == nil:
		return false, nil
	case r.passesUpdatesOn():
		return verdict == "updated", nil
	case verdict != "replaced" || !r.mayUseFormerNames() || !isMade(r.status) ||
		properties.text("replacement_policy") == "REPLACE_ALWAYS":
		return false, nil
	}
	stored, err := r.storedProperties(ctx)
	return stored != nil && value.Equal(plain(stored), plain(properties)), err
}

func namesOf(resources []*mapping) (names []string) {
	for _, item := range resources {
		names = append(names, item.text("resource_name"))
	}
	slices.Sort(names)
	return names
}

func touched(path, verdict string) Finding {
	return Finding{path, fmt.Sprintf("it would be %s by any update in Heat, even one that only retains it", verdict)}
}

// checkRequest previews the update itself, of which only the adding and deleting can be believed.
func (c *checker) checkRequest(ctx context.Context, s *stack, request *mapping) error {
	judged := map[string]*stack{s.name: s}
	for r := range s.everyResource() {
		if r.kind == fetchedStack && r.nested != nil { // its template is fetched anew
			judged[r.nested.name] = r.nested
		}
	}
	// Heat refuses to preview a change of an immutable property, which is what it takes any reference for.
	source := s.retaining()
	pinned, err := pinner{s, request}.pin(ctx, source.resources())
	if err != nil {
		return c.note(s, err)
	}
	source.set(source.word("resources"), pinned)
	changes, err := s.preview(ctx, request.clone().set("template", source), len(judged) > 1)
	for _, verdict := range []string{"added", "deleted"} {
		for _, item := range changes.children(verdict) {
			for _, holder := range judged {
				if holder.name == item.text("stack_name") ||
					holder != s && holder.owner.name == item.text("parent_resource") {
					c.found = append(c.found, touched(holder.pathOf(item.text("resource_name")), verdict))
				}
			}
		}
	}
	return c.note(s, err)
}

// checkSignals looks for a failure that came late, which a wait condition counts when it is updated.
func (c *checker) checkSignals(ctx context.Context, handle *resource) error {
	if len(handle.requiredBy) == len(handle.holders()) {
		return nil
	}
	reply, err := handle.get(ctx, "/metadata")
	for _, signal := range reply.child("metadata").all() {
		if cmp.Or(asMapping(signal).text("status"), asMapping(signal).text("Status")) == "FAILURE" {
			c.found = append(c.found, handle.finding("it has been sent a failure, which would fail any update in Heat"))
			break
		}
	}
	return err
}

// checkBehind checks the stack behind a resource, given what its properties come to now.
func (c *checker) checkBehind(ctx context.Context, r *resource, properties *mapping) error {
	switch {
	case r.kind == remoteStack:
		return c.checkRemote(ctx, r, properties)
	case r.is(groupKinds):
		c.checkMembers(r, properties)
		return c.checkStack(ctx, r.nested, nil)
	case r.kind == fetchedStack:
		return c.checkStack(ctx, r.nested, properties.child("Parameters"))
	case r.kind == loadBalancer:
		return c.checkStack(ctx, r.nested, nil)
	}
	parameters := &mapping{}
	for name, given := range properties.all() {
		if items, isList := given.([]any); isList && r.nested.template.parameter(name).kind == "list" {
			given = joined(items)
		}
		if given != nil {
			parameters.set(name, given)
		}
	}
	return c.checkStack(ctx, r.nested, parameters)
}

// joined returns the text in which Heat hands a list to a nested template.
func joined(items []any) string {
	var texts []string
	for i, item := range items {
		if asMapping(item) == nil {
			texts = append(texts, textOf(item))
		}
		for key, field := range asMapping(item).all() {
			texts = append(texts, fmt.Sprintf(".member.%d.%s=%s", i, key, value.Text(plain(field))))
		}
	}
	return strings.Join(texts, ",")
}

// checkRemote checks a stack that stays where it is, but that the update reaches.
func (c *checker) checkRemote(ctx context.Context, r *resource, properties *mapping) error {
	heat := *r.stack.heat
	entry, err := heat.find(ctx, r.id)
	if errors.Is(err, ErrNotFound) { // Heat reaches it through the catalog
		if heat.api, err = heat.cloud.Orchestrator(ctx, properties.child("context").text("region_name")); err == nil {
			entry, err = heat.find(ctx, r.id)
		}
		var build *mapping
		if err == nil {
			build, err = heat.build(ctx)
		}
		if isOurBuild(build) { // it has been adopted, and here an update that changes nothing touches nothing
			return nil
		}
	}
	remote := heat.stack(entry.Name, entry.ID)
	if remote.owner = r; err == nil {
		err = remote.load(ctx)
	}
	if err != nil {
		return c.note(remote, err)
	}
	for _, below := range remote.stacks() {
		c.found = append(c.found, below.resourceRefusals()...)
	}
	if !isMade(remote.status()) {
		c.found = append(c.found, remote.finding("the stack is %s", remote.state()))
		return nil
	}
	return c.checkStack(ctx, remote, properties.child("parameters"))
}

// checkMembers compares a group's members with those that its properties ask for now.
func (c *checker) checkMembers(group *resource, properties *mapping) {
	if size, fixed := group.wantedSize(properties); fixed && size != len(group.members()) {
		c.found = append(c.found, group.finding("any update in Heat would change its size from %d to %d",
			len(group.members()), size))
	}
	for _, member := range group.members() {
		present := group.nested.template.propertiesOf(member.name)
		wanted, renewed := group.wantedProperties(properties, member.name, present)
		for _, key := range slices.Concat(present.names(), wanted.names()) {
			if renewed && !value.Equal(plain(present.get(key)), plain(wanted.get(key))) {
				c.found = append(c.found, member.finding("any update in Heat would change its property %s", key))
				break
			}
		}
	}
}

func (r *resource) wantedSize(properties *mapping) (size int, fixed bool) {
	number := func(key string) (int, bool) {
		parsed, err := strconv.ParseFloat(properties.text(key), 64)
		return int(parsed), err == nil
	}
	switch {
	case r.kind == resourceGroup && properties.get("count") == nil:
		return 1, true
	case r.kind == resourceGroup:
		return number("count")
	case r.kind == instanceGroup:
		return number("Size")
	case r.kind == resourceChain:
		return len(properties.list("resources")), true
	case r.is(deploymentGroupKinds):
		return len(properties.child("servers").names()), true
	}
	size, _ = number(r.capacityKey())
	return size, size > 0
}

// wantedProperties tells whether an update defines a group's member anew, and with what.
func (r *resource) wantedProperties(properties *mapping, member string, present *mapping) (*mapping, bool) {
	switch {
	case r.kind == resourceGroup:
		index := cmp.Or(properties.text("index_var"), "%index%")
		return asMapping(rewrite(properties.child("resource_def").child("properties"), func(leaf any) any {
			if text, isText := leaf.(string); isText {
				return strings.ReplaceAll(text, index, member)
			}
			return leaf
		})), true
	case r.kind == resourceChain:
		return properties.child("resource_properties"), true
	case r.kind == scalingGroup:
		return properties.child("resource").child("properties"), properties.get("rolling_updates") != nil
	case r.is(deploymentGroupKinds):
		wanted := present.clone().set("server", properties.child("servers").get(member))
		for _, key := range []string{"config", "input_values"} {
			if properties.get(key) != nil {
				wanted.set(key, properties.get(key))
			}
		}
		return wanted, true
	}
	return nil, false
}
