package store

var icons = table[[]byte]{"icons", "icon of blueprint"}

// Icon returns the picture that stands for a blueprint.
func (in BlueprintView) Icon(k BlueprintKey) ([]byte, error) { return icons.get(in.v, k.key()) }

// PutIcon stores that, or removes it if it is empty.
func (in BlueprintTx) PutIcon(k BlueprintKey, picture []byte) {
	if len(picture) == 0 {
		icons.delete(in.tx, k.key())
	} else {
		icons.put(in.tx, k.key(), picture)
	}
}
