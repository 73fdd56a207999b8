"""Checks and times max-trees and assignments against their peers, each on one thread.

Needs cargo, and from PyPI: numpy pillow scipy higra pylena lap lapjv.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import higra
import lap
import lapjv
import numpy as np
import pylena
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
OURS = ROOT / "target/release/tree_kernels"
LSAP = ROOT / "target/lsap/release/lsap-peer"

Array = NDArray[Any]


def run(*command: object) -> Array:
    """The numbers that a program prints."""
    printed = subprocess.check_output([str(word) for word in command], cwd=ROOT)
    return np.array(printed.split(), dtype=float)


def least_seconds(repeats: int, work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def grid_graph(shape: tuple[int, ...], flags: list[str]) -> Any:
    steps = np.indices([3] * len(shape)).reshape(len(shape), -1).T - 1
    reach = np.abs(steps).sum(axis=1)
    steps = steps[reach > 0 if "--corners" in flags else reach == 1]
    return higra.get_nd_regular_implicit_graph(shape, steps)


def our_tree_seconds(image: Array, flags: list[str], repeats: int, folder: Path) -> float:
    """Also checks that our tree is Higra's, up to the numbering of its nodes."""
    np.save(folder / "image.npy", image)
    [seconds] = run(OURS, "tree", folder / "image.npy", folder / "tree", repeats, *flags)
    nodes, parents = np.split(np.fromfile(folder / "tree", "<u4"), [image.size])
    build = higra.component_tree_min_tree if "--min" in flags else higra.component_tree_max_tree
    theirs = build(grid_graph(image.shape, flags), image)[0].parents()
    their_number = np.zeros(len(parents), int)
    their_number[nodes] = theirs[: image.size]
    if not (
        len(parents) == len(theirs) - image.size
        and np.array_equal(their_number[nodes], theirs[: image.size])
        and np.array_equal(their_number[parents], theirs[their_number])
    ):
        raise SystemExit(f"the trees differ: {image.shape} {image.dtype} {flags}")
    return float(seconds)


def compare_trees(data: Path, folder: Path) -> None:
    rng = np.random.default_rng(0)
    for shape in [(70, 131), (9, 11, 67)]:
        for dtype, top in [(np.uint8, 6), (np.uint16, 65536), (np.float32, 300)]:
            for flags in [[], ["--corners"], ["--min"], ["--corners", "--min"]]:
                our_tree_seconds(rng.integers(top, size=shape).astype(dtype), flags, 1, folder)
    print("24 small max-trees and min-trees of images and volumes equal Higra's, as do all below.")

    run(OURS, "render", data / "views/quadruped/0.ply", folder / "rendering.png")
    images = {
        "depth frame": np.array(Image.open(data / "lmo/scenes/000003.png"), np.uint16),
        "rendering": np.array(Image.open(folder / "rendering.png"), np.uint16),
        "noise": rng.integers(65536, size=(1024, 1024), dtype=np.uint16),
    }
    print("\n| image | bits | neighbours | Higra, ms | pylena, ms | ours, ms | ratio |")
    print("|" + "---|" * 7)
    for name, deep in images.items():
        for image in [(deep * (255.99 / deep.max())).astype(np.uint8), deep]:
            for neighbours, flags in [(4, []), (8, ["--corners"])]:
                ours = our_tree_seconds(image, flags, 10, folder)
                implicit = grid_graph(image.shape, flags)
                peers = [least_seconds(3, partial(higra.component_tree_max_tree, implicit, image))]
                if image.dtype == np.uint8:
                    peers += [least_seconds(10, partial(pylena.morpho.maxtree, image, neighbours))]
                times = " | ".join([*(f"{1e3 * seconds:.1f}" for seconds in peers), "-"][:2])
                case = f"{name} | {8 * image.itemsize} | {neighbours}"
                print(f"| {case} | {times} | {1e3 * ours:.2f} | {min(peers) / ours:.1f} |")


def our_assignment_seconds(stack: Array, repeats: int, folder: Path) -> float:
    """Also checks that our totals are scipy's."""
    np.save(folder / "costs.npy", stack)
    seconds, *totals = run(OURS, "assign", folder / "costs.npy", repeats)
    expected = [costs[linear_sum_assignment(costs)].sum() for costs in stack]
    np.testing.assert_allclose(totals, expected, rtol=1e-12)
    return float(seconds)


def solve_all(solve: Callable[[Array], object], matrices: list[Array]) -> None:
    for costs in matrices:
        solve(costs)


def compare_assignments(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for shape in [(20, 150, 150), (20, 60, 200), (20, 200, 60)]:
        plain, coin = rng.random(shape), rng.random(shape) < 0.8
        mixed, forbidden = (
            np.where(coin, 1e9, 1e-3 * plain),
            np.where(coin, np.inf, plain),
        )
        for stack in [plain - 2, np.floor(40 * plain), mixed, forbidden]:
            our_assignment_seconds(stack, 1, folder)
    print(
        "240 totals with ties, 1e9 beside 1e-3 and forbidden pairs equal scipy's, as do all below."
    )

    kinds: dict[str, Callable[[int], Array]] = {
        "uniform": lambda n: rng.random((n, n)),
        "geometric": lambda n: cdist(rng.random((n, 2)), rng.random((n, 2))),
    }
    solvers = [linear_sum_assignment, lap.lapjv, lapjv.lapjv]
    print("\n| costs | n | scipy, ms | lap, ms | lapjv, ms | lsap, ms | ours, ms | ratio |")
    print("|" + "---|" * 8)
    for kind, draw in kinds.items():
        # Solving one small matrix again and again lets the processor learn its branches.
        cases = [(10, 50, 40), (10, 2000, 1), (50, 200, 1), (200, 20, 1), (1000, 4, 1)]
        for n, count, copies in cases:
            stack = np.repeat([draw(n) for _ in range(count)], copies, axis=0)
            ours = our_assignment_seconds(stack, 3, folder)
            peers = [least_seconds(3, partial(solve_all, solve, list(stack))) for solve in solvers]
            stack.tofile(folder / "costs")
            peers.extend(run(LSAP, folder / "costs", n, n, 3))
            times = " | ".join(f"{1e3 * seconds / len(stack):.3g}" for seconds in [*peers, ours])
            size = f"{n}, each {copies} times running" if copies > 1 else n
            print(f"| {kind} | {size} | {times} | {min(peers) / ours:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kernels = parser.add_subparsers(dest="kernel", required=True)
    kernels.add_parser("max-tree").add_argument("data", type=Path, help="holds lmo and views")
    kernels.add_parser("assignment")
    arguments = parser.parse_args()

    build = ["cargo", "build", "--quiet", "--release"]
    run(*build, "-p", "shapevote-benches", "--bin", "tree_kernels")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.kernel == "max-tree":
            compare_trees(arguments.data.resolve(), Path(folder))
        else:
            run(
                *build,
                "--manifest-path",
                HERE / "lsap/Cargo.toml",
                "--target-dir",
                "target/lsap",
            )
            compare_assignments(Path(folder))


if __name__ == "__main__":
    main()
