"""Compares normals, SHOT and classifying with PCL and FLANN, and descriptor search with faiss.

Needs numpy and faiss-cpu from PyPI, and cmake and libpcl-dev from Debian. Both sides get the
same input and the same number of threads.
"""

import argparse
import json
import os
import subprocess
import tempfile
import timeit
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
OURS = ROOT / "target/release/voting"
PCL = ROOT / "target/peers/voting/pcl_voting"

SHOT_LENGTH = 352
TOLERANCE = 1e-4
# How far single precision can move a point of a scan, in SHOT radii, or turn a well-defined axis.
ROUNDING = 2e-6

Floats = NDArray[np.float64]


@dataclass
class Bench:
    folder: Path
    threads: int

    def run(self, program: Path, command: str, *arguments: object) -> Any:
        limits = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS"], str(self.threads))
        words = [str(word) for word in (program, command, self.folder, *arguments)]
        return json.loads(subprocess.check_output(words, env=os.environ | limits))

    def array(self, name: str, columns: int) -> Floats:
        return np.fromfile(self.folder / name, "<f4").reshape(-1, columns).astype(np.float64)

    def indices(self, name: str) -> NDArray[np.intp]:
        return self.array(name, 1).ravel().astype(np.intp)


def build() -> None:
    for command in [
        ["cargo", "build", "--release", "-p", "shapevote-benches", "--bin", "voting"],
        ["cmake", "-Wno-dev", "-S", str(HERE), "-B", str(PCL.parent)],
        ["cmake", "--build", str(PCL.parent)],
    ]:
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def race(peer: str, ours: float, theirs: float) -> str:
    return f"{ours * 1e3:.2f} ms, {peer} {theirs * 1e3:.1f} ms: {theirs / ours:.1f}x"


def explain(offsets: Floats, normals: Floats, frames: tuple[Floats, Floats]) -> str:
    """Says why one keypoint's descriptors differ. Offsets are in radii, and axes are rows."""
    distances = np.linalg.norm(offsets, axis=1)
    near = (distances > 0) & (distances < 1 + ROUNDING)
    local, distances = offsets[near] @ frames[0].T, distances[near]
    if np.abs(distances - 1).min() < ROUNDING:
        return "a point lies on the support's rim, to rounding"
    flipped = [axis for axis in (0, 2) if frames[0][axis] @ frames[1][axis] < 0]
    if flipped:
        sides = local[:, flipped[0]]
        if abs(np.sign(sides).sum()) <= 2 * (np.abs(sides) < ROUNDING).sum():
            return "an axis is flipped, where its neighbours' vote is tied"
        return "UNEXPLAINED: an axis is flipped"
    variances = np.linalg.eigvalsh((local.T * (1 - distances)) @ local)
    turn = np.abs(frames[0] - frames[1]).max()
    if turn > ROUNDING * variances[2] / np.diff(variances).min():
        return "UNEXPLAINED: the frames differ"
    x, y, z = local.T
    bins = 5 * (1 + normals[near] @ frames[0][2])
    edges = [x, y, z, x - y, x + y, distances - 0.5, (bins % 1 - 0.5) / 5]
    if np.abs(edges).min() < ROUNDING + turn:
        return "a neighbour lies on the edge of a bin, to rounding"
    if turn > TOLERANCE / 10:
        return "the frames differ by rounding, where two eigenvalues nearly agree"
    return "UNEXPLAINED"


def scan(bench: Bench, file: Path, radius: float, spacing: float) -> None:
    ours = bench.run(OURS, "scan", file, radius, spacing)
    theirs = bench.run(PCL, "scan", radius)
    points, normals = bench.array("points", 3), bench.array("normals", 3)
    keypoints, kept = bench.indices("keypoints"), bench.indices("kept")
    cosines = (normals * bench.array("pcl_normals", 8)[:, :3]).sum(axis=1)
    print(f"normals of {len(points)} points:", race("PCL", ours["normals"], theirs["normals"]))
    print(f"  within 1 degree of PCL's: {np.mean(cosines > np.cos(np.radians(1))):.2%}")

    shots = bench.array("pcl_shots", SHOT_LENGTH + 9)
    described = np.isfinite(shots[:, 0])
    differences = np.abs(bench.array("descriptors", SHOT_LENGTH) - shots[kept, :SHOT_LENGTH])
    agrees = differences.max(axis=1) <= TOLERANCE
    either = len(np.union1d(kept, np.flatnonzero(described)))
    print(f"SHOT at {len(keypoints)} keypoints:", race("PCL", ours["shot"], theirs["shot"]))
    print(f"  described by neither: {len(keypoints) - either}; only by PCL: {either - len(kept)}")
    print(f"  within {TOLERANCE} of PCL's: {agrees.sum()} of {either}, {agrees.sum() / either:.2%}")
    frames = bench.array("frames", 9)
    reasons = Counter(
        explain(
            (points - points[keypoints[kept[index]]]) / radius,
            normals,
            (frames[index].reshape(3, 3), shots[kept[index], SHOT_LENGTH:].reshape(3, 3)),
        )
        for index in np.flatnonzero(~agrees)
    )
    for reason, count in reasons.most_common():
        print(f"  {count}: {reason}")


def search(bench: Bench, train: Path, test: Path, rows: int, queries: int, k: int) -> None:
    import faiss

    ours = bench.run(OURS, "search", train, test, rows, queries, k)
    stored, asked = (bench.array(name, SHOT_LENGTH) for name in ("rows", "queries"))
    faiss.omp_set_num_threads(bench.threads)
    index, single = faiss.IndexFlatL2(SHOT_LENGTH), asked.astype(np.float32)
    index.add(stored.astype(np.float32))

    def seconds(threshold: int) -> float:
        faiss.cvar.distance_compute_blas_threshold = threshold
        return min(timeit.repeat(lambda: index.search(single, k), number=1, repeat=2))

    # faiss has a direct scan and a BLAS one, and its own choice is not always the faster.
    theirs = min(seconds(2**30), seconds(0))

    def distances(found: NDArray[np.intp]) -> Floats:
        return np.asarray(((stored[found] - asked[:, None]) ** 2).sum(axis=2))

    kth = distances(index.search(single, k)[1]).max(axis=1, keepdims=True)
    recall = np.mean(distances(bench.indices("found").reshape(-1, k)) <= kth)
    print(f"{k} nearest of {len(stored)}, {len(asked)} queries:", end=" ")
    print(race("faiss", ours["search"], theirs))
    print(f"  recall {recall:.4f}; our index took {ours['build'] * 1e3:.0f} ms to build")


def classify(bench: Bench, train: Path, test: Path) -> None:
    ours, theirs = bench.run(OURS, "classify", train, test), bench.run(PCL, "classify")
    print(
        f"PCL a shape: normals {theirs['normals'] * 1e3:.1f} ms, SHOT {theirs['shot'] * 1e3:.1f} ms"
    )
    for forest in theirs["forests"]:
        print(f"  FLANN, {forest['checks']} checks: {forest['search'] * 1e3:.1f} ms", end=", ")
        print(f"{forest['accuracy']:.1f} % right")
    for name, before in [("from_cloud", 0), ("from_file", theirs["normals"])]:
        # The quickest forest that is as accurate as we are, or else the most accurate.
        accuracy = ours[name]["accuracy"]
        forest = max(theirs["forests"], key=lambda it: min(it["accuracy"], accuracy - 1e-3))
        seconds = before + theirs["shot"] + forest["search"]
        print(f"{name.replace('_', ' a ')}:", race("PCL", ours[name]["seconds"], seconds), end=" ")
        print(f"at {accuracy:.1f} % and {forest['accuracy']:.1f} % ({forest['checks']} checks)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    commands = parser.add_subparsers(required=True)
    scanning = commands.add_parser("scan", help="normals and SHOT on one scan, against PCL")
    scanning.set_defaults(compare=scan)
    scanning.add_argument("file", type=Path)
    scanning.add_argument("--radius", type=float, required=True)
    scanning.add_argument("--spacing", type=float, required=True, help="of the keypoint grid")
    searching = commands.add_parser("search", help="descriptor search, against faiss")
    searching.set_defaults(compare=search)
    searching.add_argument("--rows", type=int, default=100_000)
    searching.add_argument("--queries", type=int, default=1000)
    searching.add_argument("-k", type=int, default=5)
    classifying = commands.add_parser("classify", help="the preset, against PCL and FLANN")
    classifying.set_defaults(compare=classify)
    for command in (searching, classifying):
        command.add_argument("train", type=Path)
        command.add_argument("test", type=Path)
    arguments = vars(parser.parse_args())
    compare, threads = arguments.pop("compare"), arguments.pop("threads")
    build()
    with tempfile.TemporaryDirectory() as folder:
        compare(Bench(Path(folder), threads), **arguments)


if __name__ == "__main__":
    main()
