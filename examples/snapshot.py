"""Fails on its last line, because only Chroma Cloud can fork. `check --fix` makes it run."""

import chromadb

client = chromadb.EphemeralClient()
articles = client.create_collection("articles")
articles.add(ids=["tomatoes", "roses"], embeddings=[[1.0, 0.0], [0.8, 0.2]])
print(articles.fork("articles-backup").count())
