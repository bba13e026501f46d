package tosca

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// function is one that a 2.0 file declares.
type function struct {
	entry yaml.Entry
}

func (r definitionReader) readSignatures(f *function) {
	r.keys(f.entry, []string{"signatures"})
	for _, signature := range r.Items(r.Require(f.entry, "signatures")) {
		n := r.keys(signature, []string{"arguments", "optional_arguments", "variadic", "result", "implementation"})
		for _, argument := range slices.Concat(r.Items(n.Find("arguments")), r.Items(n.Find("optional_arguments"))) {
			r.readSchema(argument, nil)
		}
		r.readSchema(n.Find("result"), nil)
		r.Bool(n.Find("variadic"))
		r.checkImplementation(n.Find("implementation"))
	}
}

// takes tells whether one of the signatures has room for so many arguments.
func (f *function) takes(count int) bool {
	return slices.ContainsFunc(f.entry.Value.Get("signatures").Elements(), func(signature *yaml.Node) bool {
		least := len(signature.Get("arguments").Elements())
		if signature.Get("variadic").Value() == true {
			return count >= least-1
		}
		return count >= least && count <= least+len(signature.Get("optional_arguments").Elements())
	})
}

// checkCall tells whether a call fits a function that the file declares or imports, and reports it if not.
func (f *file) checkCall(name string, arguments int, pos diag.Pos, report *diag.Report) bool {
	var found *function
	known := builtInFunctions()
	f.search(name, func(f *file, name string) bool {
		if found == nil {
			found, known = f.functions[name], slices.AppendSeq(known, maps.Keys(f.functions))
		}
		return found != nil
	})
	if found == nil {
		report.Errorf(pos, "there is no function %q", name).Hint = hint(report, name, known) +
			"\n  a text that starts with $ is written with $$"
	} else if !found.takes(arguments) {
		report.Errorf(pos, "no signature of the function %q takes %d arguments", name, arguments)
	}
	return found != nil && found.takes(arguments)
}

// checkCalls finds the mistakes in a condition that show without its subject.
func (r reader) checkCalls(t term) {
	if r.version == two {
		var subject any = unknown
		(&evaluation{report: r.Report, run: &run{}, subject: &subject}).value(t)
	}
}
