package store

import (
	"errors"
	"fmt"
	"strings"
)

// ownerMark parts the name from the UID in a user's ID. No name may hold it.
const ownerMark = "#"

// These stand in CreatedBy for what no user has asked for.
const (
	BySignal = "signal" + ownerMark
	ByPolicy = "policy" + ownerMark
)

// ID is what the CreatedBy of a user's records holds. No later user of the name has it.
func (u *User) ID() string {
	if u.UID == "" {
		return u.Name
	}
	return u.Name + ownerMark + u.UID
}

// NameOf returns the name that people know a user's ID by.
func NameOf(id string) string {
	name, _, _ := strings.Cut(id, ownerMark)
	return name
}

// Owner returns the user with an ID as one who acts, and never a namesake.
func (in UserView) Owner(id string) (*User, error) {
	u, err := in.Acting(NameOf(id))
	if err == nil && u.ID() != id {
		return nil, fmt.Errorf("user %q %w", u.Name, ErrNotFound)
	}
	return u, err
}

// ShutOut tells why nothing may start on d for the user with an ID, or is "". A shared
// deployment's policies and signals are the tenant's, and a private one's are its creator's.
func (in UserView) ShutOut(id string, d *Deployment) (reason string, err error) {
	if id == BySignal || id == ByPolicy {
		if d.Visibility != Private {
			return "", nil
		}
		reason, err = in.ShutOut(d.CreatedBy, d)
		if reason != "" {
			reason = "the deployment is private, and " + reason
		}
		return reason, err
	}
	switch u, err := in.Owner(id); {
	case errors.Is(err, ErrNotFound):
		reason = "has been deleted"
	case err != nil:
		return "", err
	case u.Inactive:
		reason = "is deactivated"
	case u.Oversees(d.Tenant):
		return "", nil
	case u.Roles[d.Tenant] == "":
		reason = "is no longer in the tenant"
	case u.Roles[d.Tenant].Rank() < Operator.Rank():
		reason = "may no longer run workflows"
	case d.Visibility == Private && d.CreatedBy != id:
		reason = "may no longer see the deployment"
	default:
		return "", nil
	}
	return fmt.Sprintf("user %q %s", NameOf(id), reason), nil
}
