// Package bench holds the benchmarks that time whole processes beside their
// peers. docs/performance.md has their results.
package bench
