package heat

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const containerType = "OS::Swift::Container"

func objectStorageTypes() map[string]*cloudType {
	return map[string]*cloudType{
		swiftHandleType: swiftHandle(),
		containerType: {
			kind: cloud.Container, check: checkContainer, publish: publishContainer,
			names: names{
				"X-Container-Read": cloud.ReadACL, "X-Container-Write": cloud.WriteACL, "X-Container-Meta": "metadata",
				"X-Account-Meta": "", "PurgeOnDelete": "",
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				body["metadata"] = asHeaders(body.Object("metadata"))
				return nil
			},
			finish: func(ctx context.Context, s *step, _ cloud.Object) error {
				if metadata := s.Properties.Object("X-Account-Meta"); len(metadata) > 0 {
					return s.SetAccountMetadata(ctx, asHeaders(metadata))
				}
				return nil
			},
			vacate: func(ctx context.Context, s *step, container cloud.Object) error {
				if !s.Properties.Flag("PurgeOnDelete") {
					return nil
				}
				return s.Objects(container.ID()).Purge(ctx)
			},
		},
	}
}

// containerRemedy keeps a container that has a name of its own, as its successor would be the same container.
func containerRemedy(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
	if listed == plugins.Replace && change.Path[0] != "name" && value.Truthy(change.Node.Properties["name"]) {
		return plugins.InPlace
	}
	return listed
}

// asHeaders spells metadata as Swift gives it back.
func asHeaders(metadata cloud.Object) map[string]any {
	headers := map[string]any{}
	for key := range metadata {
		headers[strings.ToLower(strings.ReplaceAll(key, "_", "-"))] = strings.TrimSpace(metadata.Text(key))
	}
	return headers
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func checkContainer(p cloud.Object) error {
	if name, _ := p["name"].(string); strings.Contains(name, "/") || name == "." || name == ".." {
		return errors.New(`a container's name cannot have a slash, nor be "." or ".."`)
	}
	for _, property := range []string{"X-Container-Read", "X-Container-Write", "X-Container-Meta", "X-Account-Meta"} {
		texts := []any{p[property]}
		for key, item := range p.Object(property) {
			if !headerName.MatchString(key) {
				return fmt.Errorf("the key %q of %s cannot be part of a header's name", key, property)
			}
			texts = append(texts, item)
		}
		for _, item := range texts {
			if text, _ := item.(string); strings.ContainsFunc(text, unicode.IsControl) {
				return fmt.Errorf("%s is sent as a header, and so cannot hold a line break or other control character", property)
			}
		}
	}
	return nil
}

func publishContainer(ctx context.Context, s *step, found cloud.Object) error {
	container, err := s.Get(ctx, cloud.Container, found.ID()) // a create's answer has no headers
	if err != nil {
		return err
	}
	root, err := s.AccountURL(ctx)
	if err != nil {
		return err
	}
	address, err := url.Parse(root)
	if err != nil {
		return err
	}
	headers := container.Object("headers")
	shown := value.CloneMap(headers)
	shown["id"] = found.ID()
	s.runtime["show"], s.runtime["HeadContainer"] = shown, map[string]any(headers)
	s.runtime["DomainName"], s.runtime["RootURL"], s.runtime["WebsiteURL"] = address.Hostname(), root, root+"/"+found.ID()
	s.runtime["ObjectCount"] = headers["x-container-object-count"]
	s.runtime["BytesUsed"] = headers["x-container-bytes-used"]
	return nil
}
