"""Compares detection with OpenCV's point-pair matcher, on one thread each.

Needs numpy, scipy, trimesh and opencv-contrib-python-headless. OpenCV is told which models a
scene holds and is given normals, and its best pose for each counts. Ours searches for all of a
scene's models, and its time includes normals. OpenCV's results are kept in a file, so a run that
is stopped goes on where it was.
"""

import argparse
import json
import subprocess
import time
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import trimesh
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

ROOT = Path(__file__).resolve().parents[3]
# The share of scene points that are references, and the scene's sampling step.
MATCHING = {"uwa": (0.2, 0.05), "kinect": (0.1, 0.02)}
REFINED_POSES = 10

Floats = NDArray[np.float64]


def with_normals(path: Path) -> NDArray[np.float32]:
    """Points with normals: toward the origin for a scan, and outward for a whole model."""
    points: Floats = np.asarray(trimesh.load(path, process=False).vertices)  # type: ignore[attr-defined, unused-ignore]
    around = points[KDTree(points).query(points, 12)[1]]
    around -= around.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(np.einsum("nki,nkj->nij", around, around))[1][:, :, 0]
    is_whole = path.parts[-3:-1] == ("uwa", "models")
    outward = open_side(points, normals) if is_whole else -np.einsum("ni,ni->n", normals, points)
    return np.hstack([points, normals * np.where(outward < 0, -1, 1)[:, None]]).astype(np.float32)


def open_side(points: Floats, normals: Floats) -> Floats:
    """Positive where a normal's side is the one that is seen from afar."""
    votes = np.zeros(len(points))
    pixel = np.ptp(points, axis=0).max() / 80
    for turn in np.linalg.qr(np.random.default_rng(0).normal(size=(60, 3, 3)))[0]:
        for toward in (turn[2], -turn[2]):
            cells = np.floor(points @ turn[:2].T / pixel).astype(np.intp)
            cells -= cells.min(axis=0)
            keys, nearness = cells[:, 0] * 1000 + cells[:, 1], points @ toward
            nearest = np.full(keys.max() + 1, -np.inf)
            np.maximum.at(nearest, keys, nearness)
            votes += (nearness > nearest[keys] - pixel) * (normals @ toward)
    return votes


@cache
def prepared(path: Path) -> tuple[Any, NDArray[np.float32], float]:
    model = with_normals(path)
    detector = cv2.ppf_match_3d.PPF3DDetector(0.05, 0.05)
    start = time.perf_counter()
    detector.trainModel(model)
    return detector, model, time.perf_counter() - start


def search(folder: Path, scene_name: str, truth: dict[str, Any]) -> dict[str, Any]:
    detector, model, preparing = prepared(folder / truth["model"])
    scene = with_normals(folder / scene_name)
    start = time.perf_counter()
    poses = detector.match(scene, *MATCHING[folder.name])[:REFINED_POSES]
    poses = cv2.ppf_match_3d.ICP(100).registerModelToScene(model, scene, poses)[1]
    seconds = time.perf_counter() - start
    points = np.hstack([model[::20, :3], np.ones((len(model[::20]), 1))])
    best = min(poses, key=lambda pose: pose.residual)
    error = np.linalg.norm(points @ (best.pose - np.array(truth["pose"])).T, axis=1).mean()
    return {
        "right": bool(error < 0.1 * pdist(points).max()),
        "search": seconds,
        "prepare": preparing,
    }


def run_opencv(folder: Path, models: int | None, log: Path) -> list[dict[str, Any]]:
    done: dict[str, dict[str, Any]] = json.loads(log.read_text()) if log.exists() else {}
    scenes = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
    names = sorted({truth["model"] for scene in scenes for truth in scene["objects"]})[:models]
    results = []
    for name in names:
        for scene in scenes:
            for truth in (truth for truth in scene["objects"] if truth["model"] == name):
                key = f"{scene['scene']} {name}"
                if key not in done:
                    done[key] = search(folder, scene["scene"], truth)
                    log.write_text(json.dumps(done))
                results.append(done[key])
        prepared.cache_clear()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=MATCHING)
    parser.add_argument("--models", type=int, help="run OpenCV on only the first so many models")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    log = ROOT / f"target/peers/detection/{arguments.set}.json"
    log.parent.mkdir(parents=True, exist_ok=True)
    theirs = run_opencv(arguments.data / arguments.set, arguments.models, log)
    command = ["cargo", "run", "-q", "--release", "-p", "shapevote-benches", "--bin", "detection"]
    command += ["--", "scans", str(arguments.data.resolve()), arguments.set]
    ours = json.loads(subprocess.check_output(command, cwd=ROOT))
    print(f"OpenCV: {sum(result['right'] for result in theirs)} of {len(theirs)} right")
    print(f"ours: {ours['found']} of {ours['objects']} right, {ours['false']} false")
    for stage in ["search", "prepare"]:
        peer, own = 1e3 * np.mean([result[stage] for result in theirs]), ours[f"{stage}_ms"]
        print(f"{stage}: OpenCV {peer:.0f} ms a model, ours {own} ms, {peer / own:.0f}x")


if __name__ == "__main__":
    main()
