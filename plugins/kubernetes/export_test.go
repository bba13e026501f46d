//go:build !cloud

package kubernetes

import "time"

// The fake lets no request land late, so the fault tests need not wait for one.
func init() { settleTime = time.Millisecond }
