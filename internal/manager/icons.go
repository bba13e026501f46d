package manager

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// MaxIconSize bounds a blueprint's icon.
const MaxIconSize = 1 << 20

// Icon is a picture that stands for a blueprint.
type Icon struct {
	MediaType string
	Content   []byte
}

// SetIcon gives a blueprint an icon, or none if the picture is empty. It takes no SVG, which can hold a script.
func (s *Blueprints) SetIcon(
	ctx context.Context, who auth.Principal, id string, picture []byte,
) (changed Blueprint, err error) {
	if err := who.Require(auth.Author); err != nil {
		return changed, err
	}
	isPicture := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"},
		http.DetectContentType(picture))
	if len(picture) > MaxIconSize || len(picture) > 0 && !isPicture {
		return changed, fault.New(fault.Invalid,
			"an icon is a PNG, JPEG, GIF or WebP file of at most %d MiB", MaxIconSize>>20)
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		b, err := changeableBlueprint(&tx.View, who, id)
		if err == nil {
			tx.Blueprints().PutIcon(b.BlueprintKey, picture)
			changed = showBlueprint(b)
		}
		return err
	})
	return changed, err
}

// Icon returns a blueprint's.
func (s *Blueprints) Icon(ctx context.Context, who auth.Principal, id string) (Icon, error) {
	return store.Read(ctx, s.store, func(v *store.View) (Icon, error) {
		b, err := readBlueprint(v, who, id)
		if err != nil {
			return Icon{}, err
		}
		picture, err := v.Blueprints().Icon(b.BlueprintKey)
		return Icon{http.DetectContentType(picture), picture}, err
	})
}
