//go:build !cloud

package openstack

// The fault tests make hundreds of keys.
func init() { keyBits = 1024 }
