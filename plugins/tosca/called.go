package tosca

import (
	"context"
	"slices"
)

// These are the functions that only a template's own workflows call.

func (j *job) setState(context.Context) error {
	j.call.Self.Runtime["state"] = j.call.Inputs["state"]
	return nil
}

// stopOnly is stop that leaves the links, which the workflow takes back in steps of their own, or means to keep.
func (j *job) stopOnly(ctx context.Context) error {
	_, started := j.private[startedKey]
	j.tearing = true
	if err := j.excuse(j.run(ctx), !started); err != nil {
		return err
	}
	delete(j.private, startedKey)
	j.call.Self.Runtime["state"] = "configured"
	return nil
}

// unlinkPart runs one of the steps that take a link back, and leaves only the others to a stop or a delete.
func (j *job) unlinkPart(ctx context.Context) error {
	link := j.private.Object(linksKey).Object(string(j.call.Target.ID))
	j.tearing = true
	if err := j.run(ctx); err != nil || link["steps"] == nil {
		return err
	}
	done := stepsOf(j.call)[0].name
	link["steps"] = slices.DeleteFunc(link.List("steps"), func(s any) bool {
		inputs, _ := s.(map[string]any)
		return readStep(inputs).name == done
	})
	return nil
}
