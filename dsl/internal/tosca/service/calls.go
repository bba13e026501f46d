package service

// The functions that read a deployment. All other calls that are left in a value are pure.
const (
	// GetAttribute takes [NODE, PROPERTY, FALLBACK, STEP...]. NODE is a node's id or a keyword below, and PROPERTY
	// a runtime property, in place of which FALLBACK stands while the instance lacks it. The steps lead into the value.
	// Of a node with several instances it reads the one that belongs with the reader, or else lists them all.
	GetAttribute = "tosca.get_attribute"
	// GetArtifact takes [FILE] or [FILE, LOCATION], where FILE is as in Artifact. It yields a mapping with the keys
	// ArtifactFile and ArtifactLocation, which whatever runs the operation replaces by the path of its copy of the file.
	GetArtifact = "tosca.get_artifact"
)

// The keys of what GetArtifact yields.
const (
	ArtifactFile     = "//artifact"
	ArtifactLocation = "location"
)

// The keywords for the instances that an operation is about.
const (
	Self   = "SELF"
	Source = "SOURCE"
	Target = "TARGET"
)

// A node's attribute is kept in the runtime property of the same name. The others have these.

// CapabilityAttribute is kept on the node that has the capability.
func CapabilityAttribute(capability, name string) string {
	return "capabilities." + capability + "." + name
}

// RelationshipAttribute is kept on the source.
func RelationshipAttribute(requirement, name string) string {
	return "requirements." + requirement + "." + name
}

// OperationOutput is kept for get_operation_output.
func OperationOutput(operation, name string) string { return "outputs." + operation + "." + name }
