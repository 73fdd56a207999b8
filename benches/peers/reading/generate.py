"""Writes a bumpy torus in each format, at about 100 MB."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MISSING_PERCENT = 30


def torus(side: int) -> tuple[Array, Array]:
    """Gives side² vertices and twice as many triangles."""
    row, column = np.divmod(np.arange(side * side), side)
    u, v = row * (2 * np.pi / side), column * (2 * np.pi / side)
    tube = 30 + np.random.default_rng(0).normal(0, 0.01, side * side) + 3 * np.sin(7 * u)
    ring = 100 + tube * np.cos(v)
    vertices = np.stack([ring * np.cos(u), ring * np.sin(u), tube * np.sin(v)], axis=1)
    a, b, c, d = (
        (row + down) % side * side + (column + right) % side
        for down, right in [(0, 0), (1, 0), (1, 1), (0, 1)]
    )
    return vertices.astype("<f4"), np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3)


def write_rows(file: BinaryIO, pattern: str, rows: Array) -> None:
    for block in np.array_split(rows, 100):
        text = (pattern * len(block)) % tuple(block.ravel().tolist())
        file.write(text.encode())


def ply(file: BinaryIO, encoding: str, vertices: Array, triangles: Array) -> None:
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\n"
    header += "property float x\nproperty float y\nproperty float z\n"
    if len(triangles):
        header += f"element face {len(triangles)}\nproperty list uchar int vertex_indices\n"
    file.write(f"{header}end_header\n".encode())
    if encoding == "ascii":
        write_rows(file, "%f %f %f\n", vertices)
        write_rows(file, "3 %d %d %d\n", triangles)
    else:
        faces = np.zeros(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
        faces["count"], faces["corners"] = 3, triangles
        file.write(vertices.tobytes() + faces.tobytes())


def pcd(file: BinaryIO, encoding: str, points: Array) -> None:
    header = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    header += f"WIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\n"
    file.write(f"{header}DATA {encoding}\n".encode())
    if encoding == "ascii":
        write_rows(file, "%.8g %.8g %.8g\n", points)
    else:
        file.write(points.tobytes())


def organised_pcd(file: BinaryIO, points: Array, _: Array) -> None:
    """As a sensor writes it: with colours, and NaN for the runs of pixels that have no reading."""
    side = round(len(points) ** 0.5)
    records = np.hstack([points, np.ones((len(points), 1), "<f4")])
    records[np.arange(len(points)) % 100 < MISSING_PERCENT, :3] = np.nan
    header = "VERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
    header += f"WIDTH {side}\nHEIGHT {side}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\n"
    file.write(f"{header}DATA binary\n".encode() + records.tobytes())


def double_ply(file: BinaryIO, points: Array, _: Array) -> None:
    """As Open3D writes it: points and normals in double precision, and colours."""
    open3d = import_module("open3d")
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
    cloud.normals = cloud.points
    cloud.normalize_normals().paint_uniform_color([0.5, 0.5, 0.5])
    open3d.io.write_point_cloud(file.name, cloud)


def compressed_pcd(file: BinaryIO, points: Array, _: Array) -> None:
    open3d = import_module("open3d")
    cloud = open3d.t.geometry.PointCloud(open3d.core.Tensor(points))
    open3d.t.io.write_point_cloud(file.name, cloud, compressed=True)


def obj(file: BinaryIO, vertices: Array, triangles: Array) -> None:
    write_rows(file, "v %f %f %f\n", vertices)
    write_rows(file, "f %d %d %d\n", triangles + 1)


def facets(vertices: Array, triangles: Array) -> Array:
    """Gives each triangle's normal and corners, as twelve numbers."""
    a, b, c = (vertices[triangles[:, corner]] for corner in range(3))
    normals = np.cross(b - a, c - a)
    return np.hstack([normals / np.linalg.norm(normals, axis=1, keepdims=True), a, b, c])


def binary_stl(file: BinaryIO, vertices: Array, triangles: Array) -> None:
    records = np.zeros(len(triangles), [("numbers", "<f4", 12), ("spare", "<u2")])
    records["numbers"] = facets(vertices, triangles)
    file.write(bytes(80) + len(triangles).to_bytes(4, "little") + records.tobytes())


def ascii_stl(file: BinaryIO, vertices: Array, triangles: Array) -> None:
    corners = "      vertex %e %e %e\n" * 3
    file.write(b"solid torus\n")
    pattern = f"  facet normal %e %e %e\n    outer loop\n{corners}    endloop\n  endfacet\n"
    write_rows(file, pattern, facets(vertices, triangles))
    file.write(b"endsolid torus\n")


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    side: int
    write: Callable[[BinaryIO, Array, Array], None]
    missing_percent: int = 0

    @property
    def counts(self) -> tuple[int, int]:
        """The triangles of a mesh or the points of a cloud, with and without the missing ones."""
        count = self.side**2 * (2 if self.kind == "mesh" else 1)
        return count, count * (100 - self.missing_percent) // 100

    def file_in(self, folder: Path) -> Path:
        """Writes the file, unless it is there."""
        path = folder / self.name
        if not path.exists():
            with path.open("wb") as file:
                self.write(file, *torus(self.side))
        return path


BINARY = "binary_little_endian"
CASES = [
    Case("binary-mesh.ply", "mesh", 1620, lambda f, v, t: ply(f, BINARY, v, t)),
    Case("binary-cloud.ply", "cloud", 2890, lambda f, v, t: ply(f, BINARY, v, t[:0])),
    Case("double-cloud.ply", "cloud", 1400, double_ply),
    Case("ascii-mesh.ply", "mesh", 1140, lambda f, v, t: ply(f, "ascii", v, t)),
    Case("ascii-cloud.ply", "cloud", 1800, lambda f, v, t: ply(f, "ascii", v, t[:0])),
    Case("binary.pcd", "cloud", 2890, lambda f, v, _: pcd(f, "binary", v)),
    Case("organised.pcd", "cloud", 2500, organised_pcd, MISSING_PERCENT),
    Case("compressed.pcd", "cloud", 2890, compressed_pcd),
    Case("ascii.pcd", "cloud", 1800, lambda f, v, _: pcd(f, "ascii", v)),
    Case("mesh.obj", "mesh", 1130, obj),
    Case("binary.stl", "mesh", 1000, binary_stl),
    Case("ascii.stl", "mesh", 435, ascii_stl),
]
