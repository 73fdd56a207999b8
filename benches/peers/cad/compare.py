"""Times reading and meshing a folder of STEP files with shapevote and OpenCASCADE, on one thread.

Needs cadquery-ocp-novtk from PyPI. Both mesh to 0.1 % of the diagonal and 0.3 rad. OpenCASCADE is
told the diagonal, and its triangles are not gathered into one mesh.
"""

import argparse
import json
import math
import os
import subprocess
import time
from pathlib import Path

from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.STEPControl import STEPControl_Reader

ROOT = Path(__file__).resolve().parents[3]
DEFLECTION, LARGEST_TURN = 1e-3, 0.3


def ours(path: Path) -> float | None:
    """The seconds, or nothing if the file is refused."""
    run = subprocess.run(
        [ROOT / "target/release/reading", path],
        env=os.environ | {"RAYON_NUM_THREADS": "1"},
        capture_output=True,
        check=False,
    )
    return float(run.stdout.split()[0]) if run.returncode == 0 else None


def theirs(path: Path, diagonal: float) -> float:
    start = time.perf_counter()
    reader = STEPControl_Reader()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    BRepMesh_IncrementalMesh(reader.OneShape(), DEFLECTION * diagonal, False, LARGEST_TURN, False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the files, with their expected.jsonl")
    folder = parser.parse_args().folder
    build = ["cargo", "build", "--release", "-p", "shapevote-benches", "--bin", "reading"]
    subprocess.run(build, cwd=ROOT, check=True)
    totals = [0.0, 0.0]
    print("| file | shapevote, ms | OpenCASCADE, ms | ratio |\n|---|---|---|---|")
    for line in (folder / "expected.jsonl").read_text().splitlines():
        expected = json.loads(line)
        path = folder / expected["file"]
        own = ours(path)
        if own is None:
            print(f"| {path.name} | refused | | |")
            continue
        other = theirs(path, math.dist(expected["min"], expected["max"]))
        totals = [totals[0] + own, totals[1] + other]
        print(f"| {path.name} | {own * 1e3:.0f} | {other * 1e3:.0f} | {other / own:.1f}x |")
    own, other = totals
    print(f"| all that both read | {own * 1e3:.0f} | {other * 1e3:.0f} | {other / own:.1f}x |")


if __name__ == "__main__":
    main()
