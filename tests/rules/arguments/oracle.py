"""Runs statements on the chromadb beside it, and tells which of them raise.

It is also a script, for the environments of other releases: JSON in, JSON out.
"""

import json
import sys
import warnings
from pathlib import Path

SETUP = """\
import chromadb


class Lengths(chromadb.EmbeddingFunction):
    def __init__(self):
        pass

    def __call__(self, input):
        return [[float(len(text)), 1.0] for text in input]


client = chromadb.PersistentClient(path=PATH)
docs = client.get_or_create_collection("the-documents", embedding_function=Lengths())
docs.upsert(ids=["a", "b"], embeddings=[[1.0, 0.0], [0.0, 1.0]], metadatas=[{"k": 1}, {"k": 2}])
"""


def errors(statements, path):
    """Return what each statement raises, or None. Each meets the same, filled collection."""
    found, names = [], {"PATH": str(path)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(SETUP, names)
        for statement in statements:
            try:
                exec(statement, dict(names))
                found.append(None)
            except BaseException as error:  # a panic in Rust is no Exception
                found.append(f"{type(error).__name__}: {error}"[:200])
            is_changed = found[-1] is None and ".modify(" in statement
            if is_changed or "create_collection(" in statement:
                for listed in names["client"].list_collections():
                    name = listed if isinstance(listed, str) else listed.name
                    if is_changed or name != "the-documents":
                        names["client"].delete_collection(name)
                exec(SETUP if is_changed else "", names)
    return found


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(errors(json.load(sys.stdin), sys.argv[1])))
