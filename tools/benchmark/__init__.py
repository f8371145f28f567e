"""The benchmark. tools/bench runs it, and docs/performance.md explains it."""
