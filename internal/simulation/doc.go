// Package simulation holds the tests behind docs/guarantees.md. They run the real
// manager and plugins against fake clouds, on a clock and a network that exist
// only in memory, and kill the manager and break the world around it.
package simulation
