"""Benchmarks. Each reports a ratio to a peer that ran in the same run."""
