"""Runs Cardis and its peers as real processes, for the end-to-end tests and the benchmarks."""
