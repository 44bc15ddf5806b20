"""A linter and a tested error reference for Python users of the Chroma vector database."""

__version__ = "0.1.0"
