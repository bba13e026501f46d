package plugins

// Grant lets a deployment act in OpenStack as the user who asked for it through Heat's API.
// It has a Trust or a Token.
type Grant struct {
	// Trust is the id of one that the user has given to the daemon's service user.
	Trust string `json:"trust,omitempty"`
	// Token is the user's own, where no trust could be made. It expires.
	Token string `json:"token,omitempty"`
	// Project is the id of the token's, which the token of a trust cannot ask Keystone for.
	Project string `json:"project,omitempty"`
}

// Redelegated is a private property, which is set where a resource holds a trust that was made through the Grant.
// Keystone ends such a trust with the one that it came from.
const Redelegated = "grant.redelegated"

// Grantee is the part of the manager's Engine that knows a deployment's Grant.
type Grantee interface {
	// Grant returns nil for a deployment that brings its own credentials.
	Grant() *Grant
	// MaxResources is how many a deployment with a Grant may have, or 0 for any number.
	MaxResources() int
}

// TooManyResources is the fatal error for a stack that would pass its MaxResources.
func TooManyResources(most int) error {
	return Fatalf("Maximum resources per stack exceeded: it may have %d.", most)
}
