package cloudify

import (
	"cmp"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// operations is by full name.
type operations map[string]*operation

// operation is what one type or one template says of an operation.
type operation struct {
	implementation implementation
	// A type declares inputs, and a template gives them.
	declared map[string]plan.Parameter
	given    map[string]any

	executor               plan.Executor
	maxRetries             *int
	retryInterval, timeout *float64
	timeoutRecoverable     *bool
	pos                    diag.Pos
}

// clears tells whether the operation says nothing, which unmaps it.
func (o *operation) clears() bool {
	return o.implementation.text == "" && len(o.declared)+len(o.given) == 0 && o.executor == "" &&
		o.maxRetries == nil && o.retryInterval == nil && o.timeout == nil && o.timeoutRecoverable == nil
}

type inputReader func(in *document, field yaml.Entry, into *operation)

// operationReader reads interfaces, and lays each type's operations over its parent's.
type operationReader struct{ *compiler }

func (c *compiler) operationReader() operationReader { return operationReader{c} }

func (c operationReader) declaredInputs(in *document, field yaml.Entry, into *operation) {
	into.declared = map[string]plan.Parameter{}
	for _, entry := range c.Entries(field) {
		into.declared[entry.Key] = c.parameter(in, entry, inputKeys)
	}
}

func (c operationReader) givenInputs(in *document, field yaml.Entry, into *operation) {
	into.given = c.mapping(in, c.Entries(field))
	c.linter().warnOfLostText(field.Value, "")
}

func (c operationReader) interfaces(in *document, field yaml.Entry, readInputs inputReader) operations {
	all := operations{}
	for _, group := range c.Entries(field) {
		for _, entry := range c.Entries(group) {
			all[group.Key+"."+entry.Key] = c.operation(in, entry, readInputs)
		}
	}
	return all
}

func (c operationReader) operation(in *document, entry yaml.Entry, readInputs inputReader) *operation {
	op := &operation{pos: entry.Pos}
	if _, short := entry.Value.AsString(); short {
		op.implementation = c.router().implementation(in, entry)
		return op
	}
	body := c.Fields(entry, "implementation", "inputs", "executor", "max_retries", "retry_interval", "timeout",
		"timeout_recoverable")
	op.implementation = c.router().implementation(in, body.Find("implementation"))
	op.executor = c.executor(body.Find("executor"))
	readInputs(in, body.Find("inputs"), op)
	retries := c.since(dsl11, in, body.Find("max_retries"))
	if count, stated := c.Int(retries); stated {
		op.maxRetries = new(int(count))
		if count < plan.Unbounded {
			c.Errorf(shape.At(retries), "max_retries cannot be %d; for no limit write -1", count)
		}
	}
	op.retryInterval, op.timeout = c.seconds(c.since(dsl11, in, body.Find("retry_interval"))), c.seconds(
		body.Find("timeout"),
	)
	if recoverable, stated := c.Bool(body.Find("timeout_recoverable")); stated {
		op.timeoutRecoverable = &recoverable
	}
	return op
}

func (c operationReader) seconds(field yaml.Entry) *float64 {
	const century = 100 * 365 * 24 * 3600
	seconds, stated := c.Number(field)
	if !stated {
		return nil
	}
	if inRange := seconds >= 0 && seconds <= century; !inRange {
		c.Errorf(shape.At(field), "%s must be from 0 to %d seconds", field.Key, century)
	}
	return &seconds
}

func (c operationReader) executor(field yaml.Entry) plan.Executor {
	executor := plan.Executor(c.Text(field))
	if _, stated := field.Value.AsString(); stated && executor != plan.OnManager && executor != plan.OnHost {
		c.Errorf(shape.At(field), "the executor must be %s or %s, not %q", plan.OnManager, plan.OnHost, executor)
	}
	return executor
}

// bind lays the operations that a template gives under key over its type's.
func (c operationReader) bind(in *document, template yaml.Entry, t *entityType, key string) plan.Operations {
	own := c.interfaces(in, template.Value.Find(key), c.givenInputs)
	if t == nil || !c.budget.Spend(len(t.operations[key]), template.Pos) {
		return nil
	}
	bound := plan.Operations{}
	add := func(name string, op *operation) {
		if mapped, ok := c.mapOperation(op); ok {
			bound[name] = mapped
		}
	}
	for name, inherited := range t.operations[key] {
		if own[name] == nil && !inherited.clears() {
			add(name, c.refine(name, inherited, &operation{pos: template.Pos}))
		}
	}
	for name, op := range own {
		inherited := t.operations[key][name]
		if inherited != nil && !op.clears() &&
			(op.implementation.text == "" || op.implementation.same(inherited.implementation)) {
			op = c.refine(name, inherited, op)
		}
		add(name, op)
	}
	return bound
}

// refine merges an operation with the type's one of the same implementation.
func (c operationReader) refine(name string, inherited, own *operation) *operation {
	if !c.budget.Spend(len(inherited.declared), own.pos) {
		return own
	}
	merged := &operation{
		implementation:     inherited.implementation,
		given:              make(map[string]any, len(inherited.declared)+len(own.given)),
		pos:                own.pos,
		executor:           cmp.Or(own.executor, inherited.executor),
		maxRetries:         cmp.Or(own.maxRetries, inherited.maxRetries),
		retryInterval:      cmp.Or(own.retryInterval, inherited.retryInterval),
		timeout:            cmp.Or(own.timeout, inherited.timeout),
		timeoutRecoverable: cmp.Or(own.timeoutRecoverable, inherited.timeoutRecoverable),
	}
	maps.Copy(merged.given, own.given)
	for input, declared := range inherited.declared {
		v, given := own.given[input]
		if !given && !declared.HasDefault {
			c.Errorf(own.pos, "the operation %s needs a value for the input %q, which is declared at %s",
				name, input, inherited.pos)
		} else if !given {
			v = declared.Default.V
		}
		if call, isCall := v.(*value.Call); isCall && declared.Type != "" {
			c.expected[call] = declared.Type
		}
		merged.given[input] = v
	}
	return merged
}

func (c operationReader) mapOperation(op *operation) (plan.Operation, bool) {
	r := c.router().route(op.implementation)
	if r.plugin == "" {
		return plan.Operation{}, false
	}
	mapped := plan.Operation{
		Plugin:        r.plugin,
		Function:      r.function,
		Executor:      cmp.Or(op.executor, c.Draft.Plugins[r.plugin].Executor),
		Inputs:        op.given,
		MaxRetries:    op.maxRetries,
		RetryInterval: op.retryInterval,
		Pos:           op.pos,
	}
	if op.timeout != nil {
		mapped.Timeout, mapped.StatesTimeout = *op.timeout, true
	}
	if op.timeoutRecoverable != nil {
		mapped.TimeoutRecoverable, mapped.StatesTimeoutRecoverable = *op.timeoutRecoverable, true
	}
	if r.scriptInput != "" {
		mapped.Function, mapped.Executor = runScript, cmp.Or(op.executor, plan.Auto)
		mapped.Inputs = withScript(c.compiler, op.given, r, r.script, op.pos)
	}
	return mapped, true
}
