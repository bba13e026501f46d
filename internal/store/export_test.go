package store

// ConcealAsFormat1 stores a deployment's one secret as that format did.
func (tx *Tx) ConcealAsFormat1(k DeploymentKey, text string) {
	table[string](concealed).put(tx, k.prefix()+"only", text)
}
