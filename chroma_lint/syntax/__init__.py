"""Source text to a per-module summary: a small tree with exact positions, fit for caching."""
