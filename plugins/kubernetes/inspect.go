package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

// inspection compares a node's objects as they were defined and as they are
// wanted. It asks no cluster.
type inspection struct {
	definition
	plugins.Findings
	// claims are those of the instance that no wanted object has matched yet.
	claims []claim
	// kept are the wanted objects that hold data and need not go, and lost the data that does.
	kept, lost []string
}

// Inspect implements plugins.Inspector.
func (r reviser) Inspect(ctx context.Context, asked plugins.Inspection) (plugins.Findings, error) {
	f, known := r.forms[asked.Wanted.Function]
	if !known || asked.Was == nil {
		return plugins.Findings{}, nil
	}
	in := &inspection{definition: definition{asked.Wanted, f}}
	var err error
	if in.claims, err = (ledger{in.Self}).claims(); err != nil || in.flag("use_external_resource") {
		return plugins.Findings{}, err
	}
	if given.Pending(in.setting(string(f)), in.setting(additionsKey), in.setting("options")) {
		in.unknownUntilRun()
		return in.conclude(asked.Remedy)
	}
	wanted, err := in.documents(ctx)
	if err != nil {
		return plugins.Findings{}, err
	}
	was := definition{Call: asked.Was, form: cmp.Or(r.forms[asked.Was.Function], f)}
	old, _ := was.documents(ctx) // if they cannot be told, the claims still say what goes
	for _, d := range wanted {
		in.compareObject(d, was, old)
	}
	for _, c := range slices.Backward(in.claims) {
		in.note(plugins.InPlace, plugins.Finding{Path: c.String(), Note: "it is deleted"})
		in.lose(c, was.definitionOf(c, old))
	}
	return in.conclude(asked.Remedy)
}

func (in *inspection) note(remedy plugins.Remedy, finding plugins.Finding) {
	finding.Forces = remedy == plugins.Replace
	in.Remedy, in.Changes = max(in.Remedy, remedy), append(in.Changes, finding)
}

func (in *inspection) lose(c claim, object *cluster.Object) {
	if data := dataIn(c.Kind, object); data != "" {
		in.Remedy = max(in.Remedy, plugins.InPlaceLosingData)
		in.lost = append(in.lost, fmt.Sprintf("%s (%s)", data, c.Ref))
	}
}

// unknownUntilRun is for definitions that only the run can tell. That deletes no data.
func (in *inspection) unknownUntilRun() {
	if in.form != inline {
		in.note(plugins.Nothing, plugins.Finding{Path: "objects", Note: "they are known only later"})
	}
}

func (in *inspection) compareObject(d document, was definition, old []document) {
	at := slices.IndexFunc(in.claims, func(c claim) bool { return in.defines(d, c) })
	if at < 0 {
		in.compareUnclaimed(d, was, old)
		return
	}
	c := in.claims[at]
	in.claims = slices.Delete(in.claims, at, at+1)
	before := was.definitionOf(c, old)
	data, forced := dataIn(c.Kind, cmp.Or(before, d.Object)), ""
	if before != nil {
		compareFields("", before.Object, d.Object.Object, func(path string, a, b any) {
			// A field that comes or goes may only spell out a default, which is not worth any data.
			if isFixed(before, path) && (data == "" || a != nil && b != nil) {
				forced = cmp.Or(forced, path)
			}
			in.noteField(c, d, path, a, b)
		})
	}
	remade := plugins.Finding{
		Path: c.String(), Note: "it is deleted and made again, as its " + forced + " cannot change",
	}
	switch {
	case forced == "" && data != "":
		in.kept = append(in.kept, c.String())
	case forced == "":
	case data == "":
		in.note(plugins.InPlaceLosingData, remade)
	default: // what uses it holds up its delete, so the node's other objects must go too
		in.note(plugins.Replace, remade)
		in.lose(c, before)
	}
}

// compareUnclaimed leaves out an object that the instance has found, and only uses.
func (in *inspection) compareUnclaimed(d document, was definition, old []document) {
	ref := cluster.Ref{
		APIVersion: d.GetAPIVersion(), Kind: d.GetKind(), Namespace: in.namespaceOf(d), Name: d.GetName(),
	}
	if was.definitionOf(claim{Ref: ref}, old) == nil {
		ref.Namespace = d.GetNamespace() // only a cluster can tell whether the kind has one
		in.note(plugins.InPlace, plugins.Finding{Path: ref.String(), Note: "it is added"})
		if isSecret(d.Object) {
			in.concealData(value.Strings(d.Object.Object["data"])...)
		}
	}
}

func (in *inspection) noteField(c claim, d document, path string, old, wanted any) {
	finding := plugins.Finding{Path: c.String() + " " + path, Old: old, New: wanted}
	if section, _, _ := strings.Cut(path, "."); isSecret(d.Object) && (section == "data" || section == "stringData") {
		in.concealData(value.Strings([]any{old, wanted})...) // they are in the node's properties too
		finding = plugins.Finding{Path: finding.Path, Note: "a secret changes"}
	}
	// The properties show a change to a definition that is written in them.
	if in.form != inline || mapping(in.setting(string(inline)))["file"] != nil {
		in.note(plugins.InPlace, finding)
	}
}

// compareFields is compare, but also descends into a mapping that comes or goes.
func compareFields(path string, a, b any, visit func(path string, a, b any)) {
	compare(path, a, b, func(path string, a, b any) {
		switch {
		case a == nil && len(mapping(b)) > 0:
			compareFields(path, map[string]any{}, b, visit)
		case b == nil && len(mapping(a)) > 0:
			compareFields(path, a, map[string]any{}, visit)
		default:
			visit(path, a, b)
		}
	})
}

func (in *inspection) conclude(otherwise plugins.Remedy) (plugins.Findings, error) {
	if in.Remedy == plugins.Replace && otherwise != plugins.Replace && len(in.kept) > 0 {
		return plugins.Findings{}, fmt.Errorf("making %s again takes all of the node's objects, and so also %s: "+
			"give the changed object another name, or replace the node with -r %s",
			strings.Join(in.lost, ", "), strings.Join(in.kept, ", "), in.Self.ID)
	}
	if otherwise != plugins.Replace {
		in.Destroys = strings.Join(in.lost, ", ")
	}
	return in.Findings, nil
}
