"""Checks an environment, a store and a server for what source code cannot show."""
