package plugins

import "github.com/cfy-go/cfy-go/dsl/value"

// Marker is the part of the manager's Engine that follows secrets. An agent's Engine does not have it.
type Marker interface {
	// Mark returns a copy of values in which each secret is a value.Secret. They are
	// for a plan that the operation compiles, which then keeps them as secret as they were.
	Mark(values value.Map) value.Map
	// Take returns a plain copy of values that were marked elsewhere. Their secrets
	// stay secrets in whatever the operation stores or logs.
	Take(marked value.Map) value.Map
	// ConcealOwn is Conceal for a credential of the manager's own. As no blueprint
	// holds it, a property that happens to equal it is still shown.
	ConcealOwn(text string)
}

// Marked is Marker.Mark, or with another Engine returns values as they are.
func (c *Call) Marked(values value.Map) value.Map {
	if marker, marks := c.Engine.(Marker); marks && values != nil {
		return marker.Mark(values)
	}
	return values
}

// ConcealOwn is Marker.ConcealOwn, or with another Engine is Conceal.
func (c *Call) ConcealOwn(text string) {
	if marker, marks := c.Engine.(Marker); marks {
		marker.ConcealOwn(text)
	} else {
		c.Engine.Conceal(text)
	}
}
