"""Findings as text. Each format is the `render(findings, view)` of the module with its name."""
