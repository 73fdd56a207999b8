"""Times reading files of about 100 MB with shapevote, Open3D, trimesh and PCL.

Needs numpy, open3d and trimesh from PyPI, and cmake and libpcl-dev from Debian.
Each reading is a process of its own, which times itself, with the file in the page cache.
"""

import argparse
import math
import os
import subprocess
import sys
from pathlib import Path

from generate import CASES, Case

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
OURS = ROOT / "target/release/reading"
PEERS = ["Open3D", "Open3D tensor", "trimesh", "PCL"]

# Readings are repeated, and the best counts, until they have taken this many seconds.
ENOUGH_SECONDS = 1.0
MOST_REPEATS = 5


def build(folder: Path) -> None:
    for command in [
        ["cargo", "build", "--release", "-p", "shapevote-benches", "--bin", "reading"],
        ["cmake", "-S", str(HERE), "-B", str(folder / "build")],
        ["cmake", "--build", str(folder / "build")],
    ]:
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def best_run(command: list[str], case: Case, threads: int, patience: float) -> list[float]:
    """Gives the numbers that the quickest run printed, its seconds first."""
    limits = {"RAYON_NUM_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
    runs: list[list[float]] = []
    while len(runs) < MOST_REPEATS and sum(run[0] for run in runs) < ENOUGH_SECONDS:
        try:
            output = subprocess.check_output(command, env=os.environ | limits, timeout=patience)
        except subprocess.TimeoutExpired:
            return [math.inf]
        runs.append([float(word) for word in output.splitlines()[-1].split()])
        if runs[-1][1] not in case.counts:
            sys.exit(f"{command} read {runs[-1][1]} items, not {case.counts}")
    return min(runs)


def compare(case: Case, folder: Path, threads: int, patience: float) -> str:
    path = case.file_in(folder)
    path.read_bytes()  # Brings it into the page cache.
    seconds, _, result, peak = best_run([str(OURS), str(path)], case, threads, patience)
    times = {}
    for peer in PEERS:
        command = [sys.executable, str(HERE / "python_read.py"), peer]
        if peer == "PCL":
            command = [str(folder / "build/pcl_read")]
        if peer != "trimesh" or path.suffix != ".pcd":
            times[peer] = best_run([*command, str(path), case.kind], case, threads, patience)[0]
    shown = {peer: "stopped" if math.isinf(it) else f"{it * 1e3:.0f}" for peer, it in times.items()}
    size = path.stat().st_size
    cells = [case.name, f"{size / 1e6:.0f}", f"{seconds * 1e3:.0f}"]
    cells += [shown.get(peer, "-") for peer in PEERS]
    cells += [f"{min(times.values()) / seconds:.1f}x"]
    cells += [f"{peak / 1e6:.0f}", f"{(2 * result + size) / 1e6:.0f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to keep the generated files (1 GB)")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--only", nargs="*", help="file names to time; with none, only prepare")
    parser.add_argument("--patience", type=float, default=60, help="seconds until a run is stopped")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not arguments.no_build:
        build(folder)
    for case in CASES:
        case.file_in(folder)
    columns = ["file", "MB", "shapevote, ms", *PEERS, "ratio", "peak MB", "allowed MB"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for case in CASES:
        if arguments.only is None or case.name in arguments.only:
            print(compare(case, folder, arguments.threads, arguments.patience), flush=True)


if __name__ == "__main__":
    main()
