package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"
)

// Preserve copies the instance's server to an image, or its volume to a backup,
// and waits until that is complete. The copy is meant to outlive the deployment.
func (rm Remover) Preserve(ctx context.Context, kind *Kind) error {
	c := rm.claims.get(Slot{Kind: kind})
	if c.ID == "" || rm.Call.Memo["preserved"] != nil {
		return nil
	}
	resource, err := rm.owned(ctx, c)
	if resource == nil {
		return err
	}
	name, copies := kind.NameOf(resource)+"-"+c.ID, Backup
	start := func() error {
		_, err := rm.create(ctx, Backup, Object{"volume_id": c.ID, "name": name, "force": true})
		return err
	}
	if kind == Server {
		copies, start = Image, func() error {
			_, err := rm.Do(ctx, Server, c.ID, http.MethodPost, "action", Object{"createImage": Object{"name": name}})
			return err
		}
	}
	link := Link{key: "copy", limit: 24 * time.Hour, look: func(ctx context.Context, c *Client) (linkState, error) {
		found, err := c.List(ctx, copies, copies.nameQuery(name))
		switch {
		case err != nil || len(found) == 0:
			return absent, err
		case slices.ContainsFunc(found, func(made Object) bool { return copies.Ready(made) == nil }):
			return present, nil
		}
		return changing, copies.failure(found[0])
	}}
	if err := rm.Links().drive(ctx, link, present, fmt.Sprintf("%s %s", copies.Name, name), start); IsFatal(err) {
		return fmt.Errorf("%w; to do without a copy, delete %s %s yourself or change its deletion_policy",
			err, kind.Name, c.ID)
	} else if err != nil {
		return err
	}
	rm.Call.Memo["preserved"] = true
	rm.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("kept %s as %s %s", kind.describe(resource), copies.Name, name))
	return nil
}
