//go:build !cloud

package openstack

import "github.com/cfy-go/cfy-go/plugins/internal/cloud"

// The fault tests make hundreds of keys.
func init() { cloud.KeyBits = 1024 }
