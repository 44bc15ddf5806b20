"""Run by any release's Python: writes the folders `store` and `queued` in the working directory."""

import shutil
import sqlite3

import chromadb
from chromadb.config import Settings

IS_1X = not chromadb.__version__.startswith("0.")


class Plain:
    def __call__(self, input):
        return [[1.0, 0.0] for _ in input]


client = chromadb.PersistentClient("store")
client.create_collection("empty", embedding_function=None)

saved = client.create_collection("saved", metadata={"hnsw:space": "ip"}, embedding_function=None)
saved.add(ids=[f"s{n}" for n in range(1100)], embeddings=[[float(n), 1.0] for n in range(1100)])

emptied = client.create_collection("emptied", embedding_function=None)
emptied.add(ids=["e"], embeddings=[[1.0, 2.0]], metadatas=[{"gone": 1}])
emptied.delete(ids=["e"])

notes = client.create_collection(
    "notes", metadata={"hnsw:space": "cosine"}, embedding_function=None
)
notes.add(
    ids=["a", "b", "c"],
    embeddings=[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    documents=["one", "two", "three"],
    metadatas=[
        {"topic": "garden", "year": 2021, "score": 0.5},
        {"topic": "kitchen", "year": "unknown", "draft": False},
        {"only_c": 1},
    ],
)
notes.modify(metadata={"owner": "ann"})  # drops hnsw:space from the metadata, not from the index

admin = chromadb.AdminClient(Settings(is_persistent=True, persist_directory="store"))
admin.create_tenant("acme")
admin.create_database("archive", tenant="acme")
admin.create_database("unused", tenant="acme")
other = chromadb.PersistentClient("store", tenant="acme", database="archive")
other.create_collection("notes", embedding_function=None).add(ids=["x"], embeddings=[[1.0] * 5])

if IS_1X:
    client.create_collection("default-function")  # named in the store, and never called
    client.create_collection(
        "configured", configuration={"hnsw": {"space": "cosine"}}, embedding_function=Plain()
    )
if chromadb.__version__.startswith("1.5"):
    lists = client.create_collection("lists", embedding_function=None)
    lists.add(ids=["l"], embeddings=[[1.0]], uris=["u"], metadatas=[{"tags": ["a"], "n": [1, 2]}])

# `queued` gets these writes in its queue only, as if the writer had died before applying them.
shutil.copytree("store", "queued")
shutil.copytree("store", "ahead")
ahead = chromadb.PersistentClient("ahead")
notes = ahead.get_collection("notes", embedding_function=None)
vector = [[1.0, 1.0, 1.0]]
notes.add(ids=["d"], embeddings=vector, documents=["four"], metadatas=[{"fresh": 1.5}])
notes.add(ids=["a"], embeddings=vector, metadatas=[{"added_twice": 1}])
notes.update(ids=["nobody"], embeddings=vector, metadatas=[{"updated_nobody": 1}])
notes.update(ids=["b"], metadatas=[{"year": 2022}])
notes.upsert(ids=["a", "e"], embeddings=vector * 2, metadatas=[{"seen": True}, {"seen": True}])
notes.add(ids=["f"], embeddings=vector, metadatas=[{"short_lived": 1}])
notes.delete(ids=["c", "f"])
if IS_1X:
    notes.update(ids=["b"], metadatas=[{"draft": None}])
if chromadb.__version__.startswith("1.5"):
    notes.update(ids=["a"], metadatas=[{"score": [0.5]}])
ahead.get_collection("emptied", embedding_function=None).add(ids=["e"], embeddings=[[1.0, 2.0]])

with sqlite3.connect("queued/chroma.sqlite3") as db:
    db.execute("ATTACH 'ahead/chroma.sqlite3' AS ahead")
    db.execute("INSERT OR IGNORE INTO embeddings_queue SELECT * FROM ahead.embeddings_queue")
