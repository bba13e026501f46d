// Package dsl compiles blueprints and templates to plans, and evaluates their
// expressions. It reaches no store, broker or cloud. Its names are promised to users.
package dsl

import "github.com/cfy-go/cfy-go/dsl/plan"

// TypeFile is a plugin's file of type definitions.
type TypeFile = plan.TypeFile
