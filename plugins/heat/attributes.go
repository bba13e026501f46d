package heat

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// attributeReader implements plugins.AttributeReader.
type attributeReader struct{ start starter }

// Live leaves out a handle and a key pair, which never change. No cloud has the private key.
func (attributeReader) Live(node *plan.Node) bool {
	t := cloudTypeOf(node)
	return t != nil && t.kind != nil && t.kind != cloud.KeyPair && typeNameOf(node) != swiftHandleType
}

func (r attributeReader) Read(ctx context.Context, call *plugins.Call, names []string) (value.Map, error) {
	s, err := r.start(call)
	if err != nil {
		return nil, err
	}
	if err = s.republish(ctx, names); cloud.IsGone(err) {
		clear(s.runtime)
	} else if err != nil {
		return nil, err
	}
	attributes := make(value.Map, len(names))
	for _, name := range names {
		attributes[name] = s.runtime[name]
	}
	return attributes, nil
}

// republish reads the resource that the runtime properties show.
func (s *step) republish(ctx context.Context, names []string) error {
	slot, err := s.slot(ctx)
	if err != nil {
		return err
	}
	found, err := s.Get(ctx, slot.Kind, s.runtime.Object("show").ID())
	if err != nil {
		return err
	}
	wants := func(name string) bool { return s.kind == cloud.Server && slices.Contains(names, name) }
	if wants("networks") || wants("addresses") {
		err = s.Servers().RenewFloatingAddresses(ctx, found)
	}
	if err == nil {
		err = s.publishAll(ctx, found)
	}
	if err == nil && wants("tags") {
		s.runtime["tags"], err = s.Servers().Tags(ctx, found.ID())
	}
	if err == nil && wants("console_urls") {
		s.runtime["console_urls"], err = s.Servers().Consoles(ctx, found.ID())
	}
	if err == nil && s.kind == cloud.Network && slices.Contains(names, "segments") {
		s.runtime["segments"], err = s.Segments(ctx, found.ID())
	}
	return err
}
