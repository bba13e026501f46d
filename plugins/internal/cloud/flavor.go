package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
)

// EquipFlavor gives the instance's flavor its extra specs, and lets projects use it.
func (u Updater) EquipFlavor(ctx context.Context, flavor, specs Object, projects []any) error {
	texts := Object{}
	for key := range specs {
		texts[key] = specs.Text(key)
	}
	if err := u.Apply(ctx, Slot{Kind: Flavor}, flavor, "extra_specs", texts); err != nil {
		return err
	}
	return u.Admit(ctx, Flavor, flavor, projects)
}

// ExtraSpecs returns those of a flavor, which Get does not show.
func (c *Client) ExtraSpecs(ctx context.Context, flavor string) (map[string]any, error) {
	reply, err := c.Do(ctx, Flavor, flavor, http.MethodGet, "os-extra_specs", nil)
	return with(reply.Object("extra_specs"), nil), err
}

func readExtraSpecs(ctx context.Context, s subject) (any, error) {
	return s.ExtraSpecs(ctx, s.resource.ID())
}

// writeExtraSpecs lets Nova check the specs, which it does from 2.86 on. Older
// templates hold some that it no longer knows, so a refusal is only a warning.
func writeExtraSpecs(ctx context.Context, s subject, wanted, actual any) error {
	body := Object{"extra_specs": wanted}
	_, err := s.doIn(ctx, upTo("2.86"), Flavor, s.resource.ID(), http.MethodPost, "os-extra_specs", body)
	if refused := refusalOf(err); refused.status == http.StatusBadRequest {
		if _, err = s.do(ctx, http.MethodPost, "os-extra_specs", body); err == nil {
			s.Call.Engine.Log(slog.LevelWarn,
				fmt.Sprintf("the extra specs of %s are set unchecked, as Nova refuses them from version 2.86 on: %s",
					Flavor.describe(s.resource), refused.message))
		}
	}
	for key := range AsObject(actual) {
		if _, kept := AsObject(wanted)[key]; !kept && err == nil {
			_, err = s.do(ctx, http.MethodDelete, "os-extra_specs/"+url.PathEscape(key), nil)
		}
	}
	return err
}
