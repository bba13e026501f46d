package origin

import (
	"context"
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// CheckSupplied fails if some of a root's parameters are not those that its resources were made with. It has Heat
// preview an update to these values, and so presumes that CheckRelease has found nothing.
func (h *Heat) CheckSupplied(ctx context.Context, live *plugins.LiveStack, names []string) error {
	parameters := &mapping{}
	for _, name := range names {
		if given, isRoots := live.Parameters[name]; isRoots {
			parameters.set(name, ordered(given))
		}
	}
	if len(parameters.names()) == 0 {
		return nil
	}
	root := h.stack(live.Name, live.ID)
	c := &checker{files: &mapping{}, steadied: map[*stack]bool{root: true}}
	err := root.load(ctx)
	if err == nil {
		err = c.steadyFiles(ctx, root)
	}
	if err == nil {
		err = c.checkStack(ctx, root, parameters)
	}
	if err != nil || len(c.found) == 0 {
		return err
	}
	// The reason is left out, as Heat's may quote a value.
	where := "the stack"
	if resource := c.found[0].Resource; resource != "" {
		where = fmt.Sprintf("resource %q", resource)
	}
	return plugins.Fatalf("a value given for %s is not the one that %s was made with",
		strings.Join(parameters.names(), " or "), where)
}
