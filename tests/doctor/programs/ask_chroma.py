"""Run by any release's Python: prints what a real client finds in each of the given stores."""

import json
import sys

import chromadb


def type_name(value):
    return f"list[{type(value[0]).__name__}]" if isinstance(value, list) else type(value).__name__


def describe(collection):
    count = collection.count()
    keys = {}
    for metadata in collection.get(include=["metadatas"])["metadatas"]:
        for key, value in (metadata or {}).items():
            keys.setdefault(key, set()).add(type_name(value))
    try:
        has_vectors = len(collection.get(include=["embeddings"])["embeddings"]) == count
    except Exception:
        has_vectors = False
    keys = {key: sorted(types) for key, types in keys.items()}
    return {"records": count, "metadata_keys": keys, "has_vectors": has_vectors}


answers = []
for path in sys.argv[1:]:
    client = chromadb.PersistentClient(path)
    answers.append(
        {
            name: describe(client.get_collection(name, embedding_function=None))
            for name in ("notes", "saved", "emptied")
        }
    )
print(json.dumps(answers))
