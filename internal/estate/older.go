package estate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/internal/archive"
)

// This file has what managers before 7.0 do differently.

// UnreadWorkdirs is among an Estate's Unread if the manager's API does not give out working folders.
const UnreadWorkdirs = "working_folders"

// isOlder tells whether a version is before 7.0. The community edition was once numbered by the year, as in 19.01.24.
func isOlder(version string) bool {
	const firstYear = 17
	major, _, _ := strings.Cut(version, ".")
	number, err := strconv.Atoi(major)
	return err == nil && (number < 7 || number >= firstYear)
}

// unlessTooOld forgives an older manager that has no such list, or no such field to filter it by.
func (c *copier) unlessTooOld(err error) error {
	if c.older && (isAbsent(err) || hasCode(err, "bad_parameters_error")) {
		return nil
	}
	return err
}

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*replyError](err)
	return ok && failure.Code == code
}

// secretsOneByOne is for 4.x, which has no export, and whose list has no values.
func (c *copier) secretsOneByOne(ctx context.Context, tenant string) (secrets []json.RawMessage, _ error) {
	err := c.list(ctx, tenant, "/secrets", nil, func(items []json.RawMessage) error {
		for _, item := range items {
			var listed Secret
			if err := json.Unmarshal(item, &listed); err != nil {
				return fmt.Errorf("GET /secrets: %w", err)
			}
			var whole json.RawMessage
			if err := c.get(ctx, tenant, "/secrets/"+url.PathEscape(listed.Key), nil, decode(&whole)); err != nil {
				return err
			}
			secrets = append(secrets, whole)
		}
		return nil
	})
	return secrets, err
}

// bundlePlugin makes the archive that 7.0 gives out, of the wagon that the API has and the YAML of the file server.
func (c *copier) bundlePlugin(ctx context.Context, tenant string, p *Plugin) error {
	var wagon, types archive.Spool
	defer wagon.Close()
	defer types.Close()
	err := c.get(ctx, tenant, "/plugins/"+url.PathEscape(p.ID)+"/archive", nil, spoolInto(&wagon))
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	files := archive.Tree{}
	files.Add("plugin.wgn", wagon.Content())
	if p.TypeFile != "" {
		name := path.Base(p.TypeFile)
		location := "/resources/plugins/" + url.PathEscape(p.ID) + "/" + url.PathEscape(name)
		if err := c.fetch(ctx, tenant, location, spoolInto(&types)); err == nil {
			files.Add(name, types.Content())
		} else if !isAbsent(err) {
			return fmt.Errorf("GET %s: %w", location, err)
		}
	}
	zipped, err := files.Zipped("", "")
	if err != nil {
		return err
	}
	defer zipped.Close()
	return c.write(pluginPath(tenant, p.ID), zipped.Content())
}

func spoolInto(spool *archive.Spool) func(io.Reader) error {
	return func(body io.Reader) error {
		_, err := io.Copy(spool, io.LimitReader(body, archive.MaxSize+1))
		return err
	}
}
