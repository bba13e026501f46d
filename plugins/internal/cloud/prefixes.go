package cloud

import (
	"context"
	"net/http"
	"net/netip"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// readPrefixes answers in the words of the request, as Neutron merges neighbouring prefixes.
func readPrefixes(_ context.Context, s subject) (any, error) {
	wanted, actual := s.wanted["prefixes"], s.resource["prefixes"]
	if len(uncovered(wanted, actual))+len(uncovered(actual, wanted)) == 0 {
		return wanted, nil
	}
	return actual, nil
}

// writePrefixes shrinks a pool first, as an update may only add to it.
func writePrefixes(ctx context.Context, s subject, wanted, actual any) error {
	if surplus := uncovered(actual, wanted); len(surplus) > 0 {
		if _, err := s.do(ctx, http.MethodPut, "remove_prefixes", Object{"prefixes": surplus}); err != nil {
			return err
		}
	}
	_, err := s.Update(ctx, s.Kind, s.ID, Object{"prefixes": wanted})
	return err
}

// uncovered returns the parts of a list of prefixes that lie in none of another's.
func uncovered(prefixes, cover any) (parts []string) {
	covering := parsePrefixes(cover)
	for queue := parsePrefixes(prefixes); len(queue) > 0; queue = queue[1:] {
		prefix := queue[0]
		holds := func(other netip.Prefix) bool { return other.Overlaps(prefix) && other.Bits() <= prefix.Bits() }
		if !slices.ContainsFunc(covering, prefix.Overlaps) {
			parts = append(parts, prefix.String())
		} else if !slices.ContainsFunc(covering, holds) {
			bytes, bits := prefix.Addr().AsSlice(), prefix.Bits()
			bytes[bits/8] |= 0x80 >> (bits % 8)
			upper, _ := netip.AddrFromSlice(bytes)
			queue = append(queue, netip.PrefixFrom(prefix.Addr(), bits+1), netip.PrefixFrom(upper, bits+1))
		}
	}
	return parts
}

func parsePrefixes(list any) (prefixes []netip.Prefix) {
	for _, text := range value.Strings(list) {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			prefixes = append(prefixes, prefix.Masked())
		}
	}
	return prefixes
}
