package plan

// Lineage is what a deployment keeps for good of the stack that it was adopted from, as others have stored it.
type Lineage struct {
	Project string `json:"project"`
	// Names has those of the stacks, by the nodes that stand for them, with "" for the root.
	Names map[NodeID]string `json:"names"`
	// IDs has those of the stacks too, and of the resources that have no operations.
	IDs map[NodeID]string `json:"ids"`
}
