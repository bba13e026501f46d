package hub

import (
	"context"
	"encoding/json"
)

// KeepAdvertised stores the address that the hub was given, if any. The next process then has
// it, though this one may never listen.
func (h *Hub) KeepAdvertised(ctx context.Context) error {
	if h.config.Advertise == "" {
		return nil
	}
	return h.config.Store.Update(ctx, networkPrefix+h.config.Manager, func(old []byte) ([]byte, error) {
		var kept addresses
		_ = json.Unmarshal(old, &kept) // there may be none yet
		kept.Advertise = h.config.Advertise
		return json.Marshal(kept)
	})
}
