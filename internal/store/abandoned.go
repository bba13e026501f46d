package store

import "errors"

// abandonedMarks outlasts deployments, as some resources cannot be rid of their marks.
var abandonedMarks = table[struct{}]{"abandoned-marks", "mark"}

// Abandon notes that what carries a mark has been left to others on purpose.
func (in InstanceTx) Abandon(mark string) { abandonedMarks.put(in.tx, mark, struct{}{}) }

// IsAbandoned tells whether Abandon has been called for a mark.
func (in InstanceView) IsAbandoned(mark string) (bool, error) {
	_, err := abandonedMarks.get(in.v, mark)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
