package cloud

import (
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// matches tells whether actual is what a request for wanted gives. The cloud
// may add keys to a mapping, list items in any order, and respell an address.
func matches(wanted, actual any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		for key, item := range wanted {
			if !matches(item, AsObject(actual)[key]) {
				return false
			}
		}
		return len(wanted) > 0 || !value.Truthy(actual)
	case []any:
		items, _ := actual.([]any)
		missing, extra := pair(wanted, items)
		return len(missing)+len(extra) == 0
	case nil:
		return !value.Truthy(actual)
	case bool:
		return strings.EqualFold(value.Text(wanted), value.Text(actual))
	}
	if truth, isBool := actual.(bool); isBool {
		return matches(truth, wanted)
	}
	return spelling(wanted) == spelling(actual)
}

func spelling(scalar any) string {
	if number, isFloat := scalar.(float64); isFloat { // 50.0 is 50
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	text := Object{"": scalar}.Text("")
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	if mac, err := net.ParseMAC(text); err == nil {
		return mac.String()
	}
	return text
}

// pair gives as many wanted items as it can an actual one of their own, and
// returns those of each list that are left.
func pair(wanted, actual []any) (missing, extra []any) {
	partner := map[int]int{} // from actual to wanted
	var seat func(w int, tried map[int]bool) bool
	seat = func(w int, tried map[int]bool) bool {
		for a := range actual {
			if tried[a] || !matches(wanted[w], actual[a]) {
				continue
			}
			tried[a] = true
			if other, taken := partner[a]; !taken || seat(other, tried) {
				partner[a] = w
				return true
			}
		}
		return false
	}
	for w, item := range wanted {
		if !seat(w, map[int]bool{}) {
			missing = append(missing, item)
		}
	}
	for a, item := range actual {
		if _, taken := partner[a]; !taken {
			extra = append(extra, item)
		}
	}
	return missing, extra
}

// merge returns what an open field should hold: what is wanted, and of the rest
// all that we did not put there ourselves.
func merge(wanted, applied, actual any) any {
	if mapping, isMapping := wanted.(map[string]any); isMapping {
		merged := map[string]any{}
		for key, item := range AsObject(actual) {
			if _, ours := AsObject(applied)[key]; !ours {
				merged[key] = item
			}
		}
		maps.Copy(merged, mapping)
		return merged
	}
	items, before, present := asList(wanted), asList(applied), asList(actual)
	_, extra := pair(items, present)
	_, foreign := pair(without(before, items), extra)
	return append(append([]any{}, items...), foreign...)
}

// without returns list less one equal item for each of others.
func without(list, others []any) []any {
	list = slices.Clone(list)
	for _, other := range others {
		equal := func(item any) bool { return matches(item, other) && matches(other, item) }
		if i := slices.IndexFunc(list, equal); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}

func (f field) holds(wanted, actual any) bool {
	if f.ordered {
		return slices.EqualFunc(asList(wanted), asList(actual), matches)
	}
	return matches(wanted, actual) && (!f.open || len(AsObject(wanted)) == len(AsObject(actual)))
}

// text writes a value for people, the same whatever order the cloud lists it in.
func (f field) text(v any) string {
	switch v := v.(type) {
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = f.text(item)
			if f.show != nil {
				items[i] = f.show(item)
			}
		}
		if !f.ordered {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		return value.Legible(v)
	}
	if v == nil || v == "" {
		return "none"
	}
	return value.Text(v)
}
