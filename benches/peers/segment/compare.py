"""Compares `segment` with PCL's plane and clusters on the test frames of `tabletop`, on one thread.

Needs numpy, scipy and pillow from PyPI, and cmake and libpcl-dev from Debian. Each side segments
each frame once, with the frame already in memory.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PCL = ROOT / "target/peers/segment/pcl_segment"

# In metres, between points of one cluster. PCL's tutorial has the last.
TOLERANCES = [0.005, 0.01, 0.02]


def by_pcl(frame: Path, tolerance: float) -> tuple[float, float]:
    """The overlap F-measure, and the seconds."""
    depths = np.asarray(Image.open(frame)) / 1000
    rows, columns = np.nonzero(depths)
    z = depths[rows, columns]
    points = np.stack([(columns - 319.5) * z / 525, (rows - 239.5) * z / 525, z], axis=1)
    words = subprocess.check_output([PCL, str(tolerance)], input=points.astype("<f4").tobytes())
    seconds, *owners = words.split()
    found = np.array(owners, dtype=int)
    truth = np.asarray(Image.open(frame.with_suffix(".labels.png")), dtype=int)[rows, columns] - 2
    both = (found >= 0) & (truth >= 0)
    shared = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(shared, (found[both], truth[both]), 1)
    matched = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return 2 * matched / ((found >= 0).sum() + (truth >= 0).sum()), float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tabletop")
    data = parser.parse_args().data
    for command in [
        ["cargo", "build", "--release", "-p", "shapevote-benches", "--bin", "segment"],
        ["cmake", "-Wno-dev", "-S", str(HERE), "-B", str(PCL.parent)],
        ["cmake", "--build", str(PCL.parent)],
    ]:
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    subprocess.run([ROOT / "target/release/segment", data], check=True)
    frames = [it for it in (data / "tabletop").glob("test*.png") if "labels" not in it.name]
    for tolerance in TOLERANCES:
        measure, seconds = np.mean([by_pcl(frame, tolerance) for frame in frames], axis=0)
        print(f"| test, by PCL at {tolerance} m | {100 * measure:.1f} | | | {1e3 * seconds:.1f} |")


if __name__ == "__main__":
    main()
