package lower

import (
	"cmp"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// survey finds the machines that operations need, and the attributes that are read.
func (l *lowering) survey(s *service.Service) {
	for _, output := range s.Outputs {
		l.noteReads(output.Value.V, nil)
	}
	for _, n := range l.all {
		own := map[string]*node{service.Self: n}
		l.noteReads([]any{n.Properties, n.Attributes}, own)
		for _, operation := range n.Operations {
			l.noteReads(operation.Inputs, own)
			if n.siteOf(operation) == onSelf {
				n.machine.scripted = true
			}
		}
		for _, artifact := range n.Artifacts {
			if artifact.DeployPath != "" && n.machine != nil {
				n.machine.scripted = true
			}
		}
		for _, relationship := range n.Relationships {
			l.surveyRelationship(n, relationship)
		}
	}
}

func (l *lowering) surveyRelationship(source *node, relationship service.Relationship) {
	target := l.byID[relationship.Target]
	for _, operation := range relationship.Operations {
		source.related, target.related = true, true
		l.noteReads(operation.Inputs, map[string]*node{service.Source: source, service.Target: target})
		switch siteBetween(source, target, operation) {
		case onSource:
			source.machine.scripted = true
		case onTarget:
			target.machine.scripted = true
		default:
		}
	}
}

func (l *lowering) noteReads(v any, keywords map[string]*node) {
	eachRead(v, func(_ *value.Call, of, name string) {
		l.read[attribute{cmp.Or(keywords[of], l.byID[plan.NodeID(of)]), name}] = true
	})
}

// eachRead visits the calls in v that read an attribute, of a node or of what a keyword stands for.
func eachRead(v any, visit func(call *value.Call, of, name string)) {
	value.Walk(v, func(call *value.Call) {
		if args, _ := call.Args.([]any); call.Name == service.GetAttribute && len(args) >= 2 {
			visit(call, value.Text(args[0]), value.Text(args[1]))
		}
	})
}
