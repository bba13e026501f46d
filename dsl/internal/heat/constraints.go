package heat

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/lazy"
)

// violation says how v, of the named type, breaks the constraints among the
// keys of c. It does not quote v, which may be a secret.
func violation(c map[string]any, typeName string, v any) error {
	number, _ := toFloat(v)
	if err := outside(c["range"], number, "be"); err != nil {
		return err
	}
	if err := outside(c["length"], float64(lengthOf(v)), "have a length of"); err != nil {
		return err
	}
	if modulo, stated := c["modulo"].(map[string]any); stated {
		step, _ := toFloat(modulo["step"])
		if offset, _ := toFloat(modulo["offset"]); number-step*math.Floor(number/step) != offset {
			return fmt.Errorf("must be %v more than a multiple of %v", offset, step)
		}
	}
	if allowed, stated := c["allowed_values"].([]any); stated && !isAllowed(allowed, typeName, v) {
		return fmt.Errorf("must be one of %s", value.Text(allowed))
	}
	if pattern, stated := c["allowed_pattern"].(string); stated {
		if matches, _ := param.MatchesWhole(pattern,
			value.Text(v)); !matches { // the pattern was checked where it is declared
			return fmt.Errorf("must match the pattern %s", pattern)
		}
	}
	if name, _ := c["custom_constraint"].(string); formats[name].holds != nil && v != "" {
		items, isList := v.([]any)
		if !isList {
			items = []any{v}
		}
		if slices.ContainsFunc(items, func(item any) bool { return !formats[name].holds(value.Text(item)) }) {
			return errors.New("must be " + formats[name].what)
		}
	}
	return nil
}

func outside(bounds any, measure float64, verb string) error {
	stated, _ := bounds.(map[string]any)
	if least, ok := toFloat(stated["min"]); ok && measure < least {
		return fmt.Errorf("must %s at least %s", verb, value.Text(stated["min"]))
	}
	if most, ok := toFloat(stated["max"]); ok && measure > most {
		return fmt.Errorf("must %s at most %s", verb, value.Text(stated["max"]))
	}
	return nil
}

func lengthOf(v any) int {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v)
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return 0
}

func isAllowed(allowed []any, typeName string, v any) bool {
	if items, isList := v.([]any); isList {
		return !slices.ContainsFunc(items, func(item any) bool { return !among(allowed, item) })
	}
	return slices.ContainsFunc(allowed, func(candidate any) bool {
		converted, err := parseParameter(typeName, candidate)
		return err == nil && value.Alike(converted, v)
	})
}

func among(items []any, v any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return value.Alike(item, v) })
}

var (
	hostName = lazy.Regexp(`^(?i)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.?$`)
	isoTime  = regexp.MustCompile(
		`^\d{4}(-?(0?[1-9]|1[0-2])(-?(0?[1-9]|[12]\d|3[01])` +
			`([T ]([01]\d|2[0-3])(:?[0-5]\d){0,2}([.,]\d+)?(Z|[-+]\d\d(:?\d\d)?)?)?)?)?$`,
	)
	cron = regexp.MustCompile(`^\s*(@[a-z]+|([\w*/,#?-]+\s+){4,5}[\w*/,#?-]+)\s*$`)
)

// formats are the custom constraints that need no cloud.
var formats = map[string]struct {
	what  string
	holds func(string) bool
}{
	"ip_addr":  {"an IP address", isAddress},
	"net_cidr": {"a network in CIDR notation", isNetwork},
	"ip_or_cidr": {
		"an IP address or a network in CIDR notation",
		func(text string) bool { return isAddress(text) || isNetwork(text) },
	},
	"mac_addr": {"a MAC address", func(text string) bool { mac, _ := net.ParseMAC(text); return len(mac) == 6 }},
	"dns_name": {"a DNS name", hostName().MatchString},
	"rel_dns_name": {
		"a DNS name with no dot at its end",
		func(text string) bool { return hostName().MatchString(text) && !strings.HasSuffix(text, ".") },
	},
	"dns_domain": {
		"a DNS name that ends in a dot",
		func(text string) bool { return hostName().MatchString(text) && strings.HasSuffix(text, ".") },
	},
	"iso_8601":        {"a time in ISO 8601 form", isoTime.MatchString},
	"expiration":      {"a time in ISO 8601 form", isoTime.MatchString},
	"cron_expression": {"a cron expression", cron.MatchString},
	"timezone": {
		"the name of a time zone",
		func(text string) bool { _, err := time.LoadLocation(text); return err == nil },
	},
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func isNetwork(text string) bool {
	_, err := netip.ParsePrefix(text)
	return err == nil
}

// needsCloud tells the constraints such as nova.flavor from the formats.
func needsCloud(name string) bool { return strings.Contains(name, ".") }
