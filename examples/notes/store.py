"""Builds the client. The mistake is in report.py."""

import chromadb


def open_notes():
    notes = chromadb.EphemeralClient().get_or_create_collection("notes")
    notes.upsert(ids=["n1"], embeddings=[[1.0, 0.0]], metadatas=[{"topic": "garden", "year": 2024}])
    return notes
