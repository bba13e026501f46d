package origin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

const mask = "******"

// parameter is the declaration of one.
type parameter struct {
	// kind is string, number, boolean, list or json.
	kind     string
	hidden   bool
	fallback any
}

func (t template) parameter(name string) parameter {
	declared := t.parameters().child(name)
	p := parameter{
		kind:   strings.ToLower(declared.text(t.word("type"))),
		hidden: strings.EqualFold(declared.text(t.word("hidden")), "true"), fallback: declared.get(t.word("default")),
	}
	if strings.HasPrefix(p.kind, "comma") {
		p.kind = "list"
	}
	return p
}

// parameters returns the values in force, and the names of those that Heat masks.
func (s *stack) parameters() (values value.Map, hidden []string, err error) {
	values = value.Map{}
	for _, name := range s.template.parameters().names() {
		declared := s.template.parameter(name)
		given := s.environment.child("parameters").get(name)
		if given == nil {
			given = s.environment.child("parameter_defaults").get(name)
		}
		if declared.hidden && given == mask {
			hidden = append(hidden, name)
			continue
		} else if given == nil {
			given = declared.fallback
		}
		// What the stack shows is exact, except that it runs a list's items together.
		if _, isList := given.([]any); !declared.hidden && (!isList || declared.kind != "list") {
			given = s.shown.child("parameters").get(name)
		}
		if values[name], err = declared.convert(given); err != nil {
			return nil, nil, fmt.Errorf("parameter %q of stack %s: %w", name, s.name, err)
		}
	}
	slices.Sort(hidden)
	return values, hidden, nil
}

// convert returns what get_param makes of a given value. Its errors do not quote that, as it may be a secret.
func (p parameter) convert(given any) (any, error) {
	text := textOf(given)
	switch p.kind {
	case "number":
		if whole, ok := value.ParseInteger(strings.TrimSpace(text)); ok {
			return whole, nil
		} else if fraction, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			return fraction, nil
		}
	case "boolean":
		word := strings.ToLower(strings.TrimSpace(text))
		if truth := slices.Contains(strings.Fields("1 t true on y yes"), word); truth ||
			slices.Contains(strings.Fields("0 f false off n no"), word) {
			return truth, nil
		}
	case "list":
		items, isList := given.([]any)
		texts := []any{}
		if !isList && text != "" {
			return value.List(strings.Split(text, ",")), nil
		}
		for _, item := range items {
			texts = append(texts, value.Text(plain(item)))
		}
		return texts, nil
	case "json":
		if _, isText := given.(string); !isText || text == "" {
			return plain(given), nil
		} else if json.Valid([]byte(text)) {
			return value.ParseJSON([]byte(text))
		}
	default:
		return text, nil
	}
	return nil, fmt.Errorf("the value is not of the type %s", p.kind)
}

// openEnvironment returns the environment without what Heat masks or has added, and the masked defaults' names.
func (s *stack) openEnvironment() (environment *mapping, hiddenDefaults []string) {
	environment = s.environment.clone()
	environment.remove("encrypted_param_names")
	for _, section := range []string{"parameters", "parameter_defaults"} {
		for name, given := range environment.child(section).all() {
			if given != mask || s.template.parameters().has(name) && !s.template.parameter(name).hidden {
				continue
			}
			environment.child(section).remove(name)
			if section == "parameter_defaults" {
				hiddenDefaults = append(hiddenDefaults, name)
			}
		}
	}
	for name, target := range environment.child("resource_registry").all() {
		if target == name {
			environment.child("resource_registry").remove(name)
		}
	}
	slices.Sort(hiddenDefaults)
	return environment, hiddenDefaults
}
