"""Loads the vectors of `shapevote embed` into PostgreSQL with pgvector, and searches them.

A shard NAME is the pair NAME.npy and NAME.jsonl from: shapevote embed ... -o NAME.npy --json
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from pgvector.psycopg import register_vector

# Only vectors of one version can be compared.
VERSION = 1


def vectors(shard: str) -> Iterator[tuple[str, Any]]:
    matrix = np.load(f"{shard}.npy")
    for line in Path(f"{shard}.jsonl").read_bytes().splitlines():
        entry = json.loads(line)
        if entry.get("version", VERSION) != VERSION:
            raise SystemExit(f"{shard}: its vectors are of version {entry['version']}")
        if "error" not in entry:
            yield entry["file"], matrix[entry["row"]]


def load(database: Any, shards: list[str]) -> None:
    database.execute("CREATE TABLE IF NOT EXISTS shapes (file text PRIMARY KEY, shape vector(618))")
    for shard in shards:
        database.cursor().executemany(
            "INSERT INTO shapes VALUES (%s, %s)"
            " ON CONFLICT (file) DO UPDATE SET shape = excluded.shape",
            vectors(shard),
        )
    database.execute("CREATE INDEX IF NOT EXISTS near ON shapes USING hnsw (shape vector_l2_ops)")


def search(database: Any, shards: list[str]) -> None:
    for shard in shards:
        for file, vector in vectors(shard):
            nearest = database.execute(
                "SELECT file, shape <-> %s AS distance FROM shapes ORDER BY distance LIMIT 5",
                [vector],
            )
            print(json.dumps({"file": file, "matches": nearest.fetchall()}))


def main() -> None:
    jobs = {"load": load, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("database", help="a connection string, such as postgresql:///parts")
    parser.add_argument("shards", nargs="+")
    arguments = parser.parse_args()
    with psycopg.connect(arguments.database) as database:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(database)
        jobs[arguments.job](database, arguments.shards)


if __name__ == "__main__":
    main()
