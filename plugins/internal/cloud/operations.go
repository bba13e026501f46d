package cloud

// The operations whose names the layer and its plugins must tell apart.
const (
	CreateOperation = "cloudify.interfaces.lifecycle.create"
	UpdateOperation = "cloudify.interfaces.lifecycle.update"
	DeleteOperation = "cloudify.interfaces.lifecycle.delete"
	UnlinkOperation = "cloudify.interfaces.relationship_lifecycle.unlink"
)
