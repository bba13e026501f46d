package shape

import "github.com/cfy-go/cfy-go/dsl/diag"

// maxInherited bounds the work of one Budget.
const maxInherited = 1_000_000

// Budget bounds how often definitions are copied to where they are used, which
// can grow much faster than the files do.
type Budget struct {
	Report *diag.Report
	spent  int
}

// Spend tells whether that many more copies are within the limit. It reports
// the first that is not.
func (b *Budget) Spend(copies int, pos diag.Pos) bool {
	within := b.spent <= maxInherited
	b.spent += copies
	if within && b.spent > maxInherited {
		b.Report.Errorf(pos, "inherited properties and operations pass the limit of %d", maxInherited)
	}
	return b.spent <= maxInherited
}
