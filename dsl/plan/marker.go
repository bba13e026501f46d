package plan

// Marker is a Scope that knows which of its values are secret. It marks them as value.Secret.
type Marker interface {
	// MarkedSecret is Secret.
	MarkedSecret(key string) (any, error)
	// MarkAttribute marks v, which has been read of an instance under a name.
	MarkAttribute(id InstanceID, name string, v any) any
}
