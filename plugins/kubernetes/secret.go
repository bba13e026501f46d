package kubernetes

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

func isSecret(object *cluster.Object) bool {
	return object.GetKind() == "Secret" && object.GetAPIVersion() == "v1"
}

// encodeStringData moves a Secret's stringData into its data, as the server
// would. An apply prunes only the keys that it has itself written there. What
// is no text stays, for the server to refuse.
func encodeStringData(secret *cluster.Object) {
	plain := mapping(secret.Object["stringData"])
	for key, item := range plain {
		if text, isText := item.(string); isText {
			encoded := base64.StdEncoding.EncodeToString([]byte(text))
			merge(secret.Object, map[string]any{"data": map[string]any{key: encoded}})
			delete(plain, key)
		}
	}
	if plain != nil && len(plain) == 0 {
		delete(secret.Object, "stringData")
	}
}

// takeOverStringData makes the instance own, as data, the keys that it has
// applied as stringData, so that the next apply can prune them.
func (s *step) takeOverStringData(ctx context.Context, t target) error {
	held, taken := mapping(t.live.Object["data"]), map[string]any{}
	for _, entry := range t.live.GetManagedFields() {
		var owned struct {
			StringData map[string]any `json:"f:stringData"`
		}
		ours := entry.Manager == s.Self.Mark && entry.FieldsV1 != nil
		if !ours || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		for field := range owned.StringData {
			key := strings.TrimPrefix(field, "f:")
			if held[key] != nil && mapping(t.Object.Object["data"])[key] == nil {
				taken[key] = held[key]
			}
		}
	}
	if len(taken) == 0 {
		return nil
	}
	t.Object = t.DeepCopy()
	merge(t.Object.Object, map[string]any{"data": taken})
	_, err := s.apply(ctx, t, false)
	return err
}

// concealData makes secrets of values in a Secret's data, encoded and not.
func (def definition) concealData(values ...string) {
	for _, encoded := range values {
		def.Engine.Conceal(encoded)
		if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			def.Engine.Conceal(string(plain))
		}
	}
}
