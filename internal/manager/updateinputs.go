package manager

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// checkGivenInputs refuses an update that contradicts itself, or that sends a value back with its secrets left out.
// The compiler does the latter for hidden inputs. Only the deployment knows which of the others hold a secret.
func checkGivenInputs(u NewUpdate, parsed *dsl.Blueprint, present *store.Revision, r *redact.Redactor) error {
	given := value.Map{}
	maps.Copy(given, u.Inputs.Values)
	for name, text := range u.Inputs.Text {
		given[name] = text
	}
	for _, name := range u.Reset {
		if _, declared := parsed.Inputs[name]; !declared {
			return fault.New(fault.Invalid, "there is no input %q to reset", name)
		} else if _, both := given[name]; both {
			return fault.New(fault.Invalid, "the input %q cannot both be given and be reset", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		withheld := value.HasSecret(r.Complete(present.Inputs[name]))
		sentBack := slices.ContainsFunc(textsIn(given[name]), func(text string) bool {
			return strings.Contains(text, value.Redacted)
		})
		if withheld && sentBack && !parsed.Inputs[name].Hidden {
			return fault.New(fault.Invalid, "the input %q holds %s, which is only how a secret in it is shown: "+
				"give the real value, or leave the input out", name, value.Redacted)
		}
	}
	return nil
}

func textsIn(v any) (texts []string) {
	value.Transform(value.Reveal(v), func(leaf any) any {
		texts = append(texts, value.Text(leaf))
		return nil
	})
	return texts
}

// unlessEmpty lets a request take all environments away.
func unlessEmpty(given *store.Environments) *store.Environments {
	if given == nil || len(given.Paths)+len(given.Archive) == 0 {
		return nil
	}
	return given
}
