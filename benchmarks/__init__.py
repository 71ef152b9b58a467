"""Speed and memory targets. `make bench` runs them all; docs/benchmark.md has the method."""
