package store

// Hold keeps a deployment that another manager may still act on from running anything.
type Hold struct {
	Stage HoldStage `json:"stage"`
	// Digest is that of all that it was made from, and tells whether the source has changed since.
	Digest string `json:"digest"`
	// Unclaimed tells that the workflow adopt must succeed before the hold ends.
	Unclaimed bool `json:"unclaimed,omitempty"`
}

// HoldStage is how far an adoption has come.
type HoldStage string

// Arriving lacks a part of its working folder, or its source's latest state. Confirmed may have begun to claim
// resources.
const (
	Arriving  HoldStage = "arriving"
	Arrived   HoldStage = "arrived"
	Confirmed HoldStage = "confirmed"
)

// HeldStanding is the overall standing of a deployment that has a hold.
const HeldStanding = "held"

// Unconfirmed tells that the deployment is still its source's, and that nothing here has acted for it.
func (d *Deployment) Unconfirmed() bool { return d.Hold != nil && d.Hold.Stage != Confirmed }
