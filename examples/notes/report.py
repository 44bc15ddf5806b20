"""Fails, because a filter's conditions must be joined. `check --fix` makes it run."""

from store import open_notes

print(open_notes().get(where={"topic": "garden", "year": 2024})["ids"])
