package plugins

import "github.com/cfy-go/cfy-go/dsl/value"

// TaintTracker is the part of the manager's Engine that follows secrets. An agent's Engine does not have it.
type TaintTracker interface {
	// Taint returns a copy of values in which each secret is a value.Secret. They are
	// for a plan that the operation compiles, which then keeps them as secret as they were.
	Taint(values value.Map) value.Map
	// Take returns a plain copy of values that were tainted elsewhere. Their secrets
	// stay secrets in whatever the operation stores or logs.
	Take(tainted value.Map) value.Map
	// ConcealOwn is Conceal for a credential of the manager's own. As no blueprint
	// holds it, a property that happens to equal it is still shown.
	ConcealOwn(text string)
}

// Tainted is TaintTracker.Taint, or with another Engine returns values as they are.
func (c *Call) Tainted(values value.Map) value.Map {
	if tracker, taints := c.Engine.(TaintTracker); taints && values != nil {
		return tracker.Taint(values)
	}
	return values
}

// Take is TaintTracker.Take, or with another Engine only reveals the secrets.
func (c *Call) Take(tainted value.Map) value.Map {
	if tracker, taints := c.Engine.(TaintTracker); taints {
		return tracker.Take(tainted)
	}
	return value.RevealMap(tainted)
}

// ConcealOwn is TaintTracker.ConcealOwn, or with another Engine is Conceal.
func (c *Call) ConcealOwn(text string) {
	if tracker, taints := c.Engine.(TaintTracker); taints {
		tracker.ConcealOwn(text)
	} else {
		c.Engine.Conceal(text)
	}
}

// Derive returns what build makes of values. Where that encodes a secret, as YAML or base64 do, the
// result stays secret in whatever the operation stores. build is run again with the secrets masked.
func (c *Call) Derive(values value.Map, build func(value.Map) (value.Map, error)) (value.Map, error) {
	built, err := build(values)
	tracker, tracks := c.Engine.(TaintTracker)
	if err != nil || !tracks {
		return built, err
	}
	tainted := tracker.Taint(values)
	if !value.HasSecret(tainted) {
		return tracker.Take(built), nil
	}
	masked, _ := build(value.Mask(tainted).(map[string]any)) // what cannot be built differs, and so is hidden
	for key, v := range built {
		built[key] = value.HideChanged(v, masked[key], tainted)
	}
	return tracker.Take(built), nil
}
