package utilities

import (
	"context"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/utilities/internal/rest"
)

const (
	lifecycle = "cloudify.interfaces.lifecycle."
	finished  = "_finished_operations"
)

// once skips an operation that has succeeded before, unless force_rerun is set.
func once(operation plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		if call.Source != nil {
			return operation(ctx, call)
		}
		done := merged(call.Self.Runtime[finished])
		if done[call.Operation] == true && !runner.Flag(call.Inputs["force_rerun"], false) {
			return nil, nil
		}
		if _, err := operation(ctx, call); err != nil {
			return nil, err
		}
		done[call.Operation], call.Self.Runtime[finished] = true, done
		switch call.Operation {
		case lifecycle + "start":
			delete(done, lifecycle+"stop")
		case lifecycle + "stop":
			done[lifecycle+"start"] = false
		case lifecycle + "delete":
			clear(call.Self.Runtime)
		}
		return nil, nil
	}
}

func execute(ctx context.Context, call *plugins.Call) (any, error) {
	owner, known := call.Self, merged(call.Self.Runtime)
	if call.Source != nil {
		owner, known = call.Source, merged(call.Target.Runtime, call.Source.Runtime)
	}
	return nil, runTemplate(ctx, call, owner, call.Inputs, merged(known, call.Inputs["params"]), call.Inputs["save_path"])
}

func executeBunch(ctx context.Context, call *plugins.Call) (any, error) {
	templates, isList := call.Inputs["templates"].([]any)
	if !isList && value.Truthy(call.Inputs["templates"]) {
		return nil, plugins.Fatalf("templates must be a list")
	}
	for _, template := range templates {
		options := merged(template)
		params := merged(options["params"])
		for name, path := range merged(options["params_attributes"]) {
			params[name], _ = rest.Follow(merged(call.Self.Runtime), path)
		}
		if err := runTemplate(ctx, call, call.Self, options, params, options["save_to"]); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func runTemplate(
	ctx context.Context, call *plugins.Call, owner *plugins.Instance, options, params map[string]any, saveTo any,
) error {
	if !value.Truthy(options["template_file"]) {
		return nil
	}
	template := rest.Template{
		Confinement: call.Confinement,
		File:        runner.Text(options["template_file"]), Prerender: runner.Flag(options["prerender"], false),
		Variables: merged(owner.Properties["params"], params, map[string]any{"ctx": runner.Variables(ctx, call)}),
		Defaults:  merged(owner.Properties, call.Inputs["auth"]),
	}
	results, calls, err := template.Run(ctx, call.Engine)
	if err != nil {
		return err
	}
	if !runner.Flag(options["remove_calls"], false) {
		results = map[string]any{"result_properties": results, "calls": calls}
	}
	if value.Truthy(saveTo) {
		results = map[string]any{value.Text(saveTo): results}
	}
	maps.Copy(owner.Runtime, results)
	if err := weight.Check(owner.Runtime, weight.MaxProperties); err != nil {
		return plugins.Fatalf("the runtime properties of %s: %w", owner.ID, err)
	}
	return nil
}
