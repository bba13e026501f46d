package plugins

import "testing"

// No connection is made: check only reads an address.
func TestWhichAddressesAreLocal(t *testing.T) {
	c := Confinement{Tenant: "team", Open: "127.0.0.1:5000 127.9.0.0/16"}
	for address, allowed := range map[string]bool{
		"192.0.2.1:80":          true,
		"[2001:db8::1]:80":      true,
		"127.0.0.1:5000":        true,
		"127.9.1.1:22":          true,
		"127.0.0.1:5001":        false,
		"[::1]:80":              false,
		"[::ffff:127.0.0.1]:80": false,
		"0.0.0.0:80":            false,
		"0.0.0.1:80":            false,
		"[::]:80":               false,
		"169.254.0.1:80":        false,
		"[fe80::1%lo]:80":       false,
		"224.0.0.1:80":          false,
		"/a/socket":             false,
	} {
		if err := c.check(address); (err == nil) != allowed {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
