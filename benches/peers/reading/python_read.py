"""Reads one file with a Python peer, and prints the seconds and the points or triangles."""

import sys
import time
from collections.abc import Callable


def reader(peer: str, kind: str) -> Callable[[str], int]:
    """Imports a peer, and gives its quickest way to read a file: no merging, no checks."""
    if peer == "trimesh":
        import trimesh

        if kind == "mesh":
            return lambda path: len(trimesh.load(path, process=False).faces)  # type: ignore[attr-defined]
        return lambda path: len(trimesh.load(path, process=False).vertices)  # type: ignore[attr-defined]

    import open3d

    if peer == "Open3D tensor":
        if kind == "mesh":
            return lambda path: len(
                open3d.t.io.read_triangle_mesh(path).triangle.indices
            )
        return lambda path: len(open3d.t.io.read_point_cloud(path).point.positions)
    if kind == "mesh":
        return lambda path: len(open3d.io.read_triangle_mesh(path).triangles)
    return lambda path: len(open3d.io.read_point_cloud(path).points)


def main() -> None:
    peer, path, kind = sys.argv[1:]
    read = reader(peer, kind)
    start = time.perf_counter()
    count = read(path)
    print(time.perf_counter() - start, count)


if __name__ == "__main__":
    main()
