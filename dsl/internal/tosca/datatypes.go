package tosca

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const scalar = "scalar"

// primitives are the data types that the language has by itself. Templates of every version use those of the others.
var primitives = sync.OnceValue(func() map[string]*entityType {
	all := map[string]*entityType{}
	add := func(name, primitive string, s *scale) {
		all[name] = &entityType{name: name, hierarchy: plan.Hierarchy{name}, complete: true}
		all[name].primitive, all[name].scale = primitive, s
	}
	for name := range strings.FieldsSeq("string integer float boolean bytes nil timestamp version range list map scalar") {
		add(name, name, nil)
	}
	add("null", "nil", nil)
	for name, units := range map[string]map[string]float64{
		"size":      service.SizeUnits(),
		"time":      {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
		"frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
		"bitrate":   bitrates(),
	} {
		add("scalar-unit."+name, scalar, &scale{units: units, anyCase: name != "bitrate"})
	}
	return all
})

func bitrates() map[string]float64 {
	rates := map[string]float64{}
	for unit, factor := range service.SizeUnits() {
		prefix := strings.ToUpper(unit[:1]) + unit[1:]
		prefix = strings.TrimSuffix(prefix, "B")
		rates[prefix+"bps"], rates[prefix+"Bps"] = factor, 8*factor
	}
	return rates
}

// scale is the units of a scalar type.
type scale struct {
	units, prefixes map[string]float64
	canonical       string
	// number is the type of the number before the unit, or nil for any.
	number  *entityType
	anyCase bool
}

// factor returns how many of the canonical unit a unit is.
func (s *scale) factor(unit string) (factor *big.Rat, known bool) {
	prefixes := s.prefixes
	if len(prefixes) == 0 {
		prefixes = map[string]float64{"": 1}
	}
	for name, multiplier := range s.units {
		for prefix, times := range prefixes {
			if prefix+name == unit || s.anyCase && strings.EqualFold(name, unit) {
				return new(big.Rat).Mul(decimal(multiplier), decimal(times)), true
			}
		}
	}
	return nil, false
}

func (s *scale) unitNames() (names []string) {
	for name := range s.units {
		for prefix := range s.prefixes {
			names = append(names, prefix+name)
		}
	}
	if names == nil {
		return slices.Sorted(maps.Keys(s.units))
	}
	return names
}

func (r definitionReader) readDataType(t *entityType, n *yaml.Node) {
	// Some files of 1.x name the parent as a property names its type.
	if base := r.completed(r.typeOf(dataKind, n.Find("type"))); base != nil && r.version != two {
		t.traits = base.traits
	}
	if properties := n.Find("properties"); t.primitive != "" && len(properties.Value.Pairs()) > 0 {
		r.Errorf(properties.Pos, "%q derives from %s, so it cannot have properties", t.name, t.primitive)
	}
	t.shape.clauses = slices.Concat(t.shape.clauses, r.readClauses(n))
	t.shape.keys = r.readSchema(n.Find("key_schema"), t.shape.keys)
	t.shape.entries = r.readSchema(n.Find("entry_schema"), t.shape.entries)
	if t.primitive == scalar {
		r.readScale(t, n)
	} else if stated := either(n, "units", "prefixes", "canonical_unit", "data_type"); stated.Value != nil {
		r.Errorf(stated.Pos, "%q does not derive from scalar, so it cannot have %q", t.name, stated.Key)
	}
}

func (r definitionReader) readScale(t *entityType, n *yaml.Node) {
	inherited, before := t.scale, r.Failures()
	s := scale{number: primitives()["float"]}
	if inherited != nil {
		s = *inherited
	}
	t.scale = &s
	stated := n.Find("data_type")
	switch number := r.completed(r.typeOf(dataKind, stated)); {
	case number == nil:
	case number.primitive != "integer" && number.primitive != "float":
		r.Errorf(shape.At(stated), "the data_type of a scalar must be integer or float, or derive from one of them")
	case inherited != nil && !number.is(inherited.number):
		r.Errorf(shape.At(stated), "the data_type must derive from the inherited one, %s", inherited.number)
	default:
		s.number = number
	}
	s.units = r.readMultipliers(n.Find("units"), s.units, s.number)
	s.prefixes = r.readMultipliers(n.Find("prefixes"), s.prefixes, s.number)
	if canonical := r.Text(n.Find("canonical_unit")); canonical != "" {
		s.canonical = canonical
	}
	if r.Failures() == before && !s.anyCase {
		r.checkCanonical(t, n.Find("canonical_unit"))
	}
}

func (r definitionReader) readMultipliers(
	e yaml.Entry, inherited map[string]float64, of *entityType,
) map[string]float64 {
	all := map[string]float64{}
	maps.Copy(all, inherited)
	for _, entry := range r.Entries(e) {
		multiplier, isNumber := r.Number(entry)
		if isNumber && (multiplier <= 0 || decimal(multiplier) == nil) || entry.Value.IsNull() {
			r.Errorf(shape.At(entry), "the multiplier of %q must be a number above 0", entry.Key)
			continue
		} else if old, known := all[entry.Key]; known && old != multiplier {
			r.Errorf(shape.At(entry), "the multiplier of %q is inherited, and cannot be changed", entry.Key)
		} else if isNumber {
			r.defaults = append(r.defaults, &field{name: entry.Key, schema: &schema{of: of}, fixed: r.term(entry.Value)})
		}
		all[entry.Key] = multiplier
	}
	return all
}

// checkCanonical sees to it that there is one unit that the others are counted in.
func (r definitionReader) checkCanonical(t *entityType, stated yaml.Entry) {
	s := t.scale
	ones := slices.DeleteFunc(s.unitNames(), func(unit string) bool {
		factor, _ := s.factor(unit)
		return factor.Cmp(big.NewRat(1, 1)) != 0
	})
	slices.Sort(ones)
	switch _, known := s.factor(s.canonical); {
	case len(s.units) == 0:
		r.Errorf(t.entry.Pos, "the scalar type %q needs units", t.name)
	case len(ones) == 0:
		r.Errorf(t.entry.Pos, "the scalar type %q needs a unit whose multiplier, with its prefix, is 1", t.name)
	case s.canonical == "" && len(ones) > 1:
		r.Errorf(t.entry.Pos, "%q needs a canonical_unit, as %s all have the multiplier 1", t.name, strings.Join(ones, ", "))
	case s.canonical == "":
	case !known:
		r.Errorf(shape.At(stated), "the canonical_unit %q is not among the units", s.canonical).Hint = hint(r.Report,
			s.canonical, ones)
	case !slices.Contains(ones, s.canonical):
		r.Errorf(shape.At(stated), "the canonical_unit %q must have the multiplier 1", s.canonical)
	}
}
