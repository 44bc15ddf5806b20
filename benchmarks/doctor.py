"""Times `doctor --path` on a store of a million records, beside Chroma opening and counting it.

Adding that many through Chroma takes a long time. So Chroma writes the first 1,000, and SQL
copies their rows: ids, 500-character documents and four metadata keys. The vector index and the
full-text index are not grown, and doctor reads neither.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.timing import measure, tool

SEED_RECORDS = 1000

SEED = f"""
import sys, uuid, chromadb, numpy
numbers = range({SEED_RECORDS})
client = chromadb.PersistentClient(sys.argv[1])
client.create_collection("articles", embedding_function=None).add(
    ids=[str(uuid.uuid4()) for n in numbers],
    embeddings=numpy.random.rand(len(numbers), 384),
    documents=["word " * 100 for n in numbers],
    metadatas=[
        {{"source": f"file-{{n}}.pdf", "page": n, "score": n / 7, "draft": n % 2 == 0}}
        for n in numbers
    ],
)
"""

COUNT = """
import sys, chromadb
chromadb.PersistentClient(sys.argv[1]).get_collection("articles", embedding_function=None).count()
"""


def grow(file: Path, copies: int) -> None:
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;"
        )
        db.execute("BEGIN")
        for copy in range(1, copies):
            values = {"shift": copy * SEED_RECORDS, "seed": SEED_RECORDS}
            db.execute(
                "INSERT INTO embeddings SELECT id + :shift, segment_id, hex(randomblob(18)),"
                " seq_id + :shift, created_at FROM embeddings WHERE id <= :seed",
                values,
            )
            db.execute(
                "INSERT INTO embedding_metadata SELECT id + :shift, key, string_value, int_value,"
                " float_value, bool_value FROM embedding_metadata WHERE id <= :seed",
                values,
            )
        db.execute("UPDATE max_seq_id SET seq_id = ?", [copies * SEED_RECORDS])
        db.execute("COMMIT")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=1000, help="records, in thousands")
    options = parser.parse_args()
    os.environ["ANONYMIZED_TELEMETRY"] = "False"
    with tempfile.TemporaryDirectory() as store:
        file = Path(store, "chroma.sqlite3")
        subprocess.run([sys.executable, "-c", SEED, store], check=True)
        grow(file, options.thousands)

        doctor = [tool("chroma-lint"), "doctor", "--path", store, "--python", sys.executable]
        output = subprocess.check_output([*doctor, "--output-format", "json"])
        (collection,) = json.loads(output)["store"]["collections"]
        records = options.thousands * SEED_RECORDS
        if (collection["records"], len(collection["metadata_keys"])) != (records, 4):
            sys.exit(f"doctor misread the store: {collection}")

        size = file.stat().st_size / 1e9
        print(f"{records:,} records, {size:.2f} GB, grown with SQL and in the page cache")
        # No memory figures: a child's peak starts from this process's, which grew the store.
        ours = measure(doctor)
        print(f"doctor --path:            {ours.seconds:.2f} s")
        peer = measure([sys.executable, "-c", COUNT, store])
        print(f"Chroma, open and count(): {peer.seconds:.2f} s")
        print(f"ratio:                    {ours.seconds / peer.seconds:.1f}")


if __name__ == "__main__":
    main()
