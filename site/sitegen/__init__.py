"""Writes the site as a plain mkdocs project, with no hooks or plugins of its own."""
