// Package parity holds the test that plays the same updates under a cloud's Heat
// and under cfy-go. It needs the build tag cloud.
package parity
