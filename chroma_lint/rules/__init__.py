"""The rules. Each family lists its own, one file to a rule; `registry` gathers them."""
