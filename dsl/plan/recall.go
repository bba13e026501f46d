package plan

// Recaller is a Scope that remembers what each instance was given for a
// template's get_attr, where that was not what the runtime properties hold.
type Recaller interface {
	// Recall returns what reader is to see of the attribute at path, which begins
	// with a node. The runtime properties give published for it.
	Recall(reader InstanceID, path []any, published any) any
}
