"""Reads one file with a Python peer, and prints the seconds and the points or triangles."""

import sys
import time
from collections.abc import Callable
from importlib import import_module


def reader(peer: str, kind: str) -> Callable[[str], int]:
    """Imports a peer, and gives its quickest way to read a file: no merging, no checks."""
    if peer == "trimesh":
        load = import_module("trimesh").load
        if kind == "mesh":
            return lambda path: len(load(path, process=False).faces)
        return lambda path: len(load(path, process=False).vertices)
    if peer == "Open3D tensor":
        io = import_module("open3d").t.io
        if kind == "mesh":
            return lambda path: len(io.read_triangle_mesh(path).triangle.indices)
        return lambda path: len(io.read_point_cloud(path).point.positions)
    io = import_module("open3d").io
    if kind == "mesh":
        return lambda path: len(io.read_triangle_mesh(path).triangles)
    return lambda path: len(io.read_point_cloud(path).points)


def main() -> None:
    peer, path, kind = sys.argv[1:]
    read = reader(peer, kind)
    start = time.perf_counter()
    count = read(path)
    print(time.perf_counter() - start, count)


if __name__ == "__main__":
    main()
