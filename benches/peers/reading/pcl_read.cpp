// Reads one file with PCL, and prints the seconds and the number of points or triangles.
// It stops at PCL's untyped blob, which is the quickest result that PCL offers.

#include <chrono>
#include <filesystem>
#include <iostream>
#include <string>

#include <pcl/io/obj_io.h>
#include <pcl/io/pcd_io.h>
#include <pcl/io/ply_io.h>
#include <pcl/io/vtk_lib_io.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: pcl_read FILE cloud|mesh\n";
    return 2;
  }
  const std::string path = argv[1], extension = std::filesystem::path(path).extension();
  const bool is_mesh = std::string(argv[2]) == "mesh";
  pcl::PolygonMesh mesh;
  const auto start = std::chrono::steady_clock::now();
  if (extension == ".pcd") {
    pcl::io::loadPCDFile(path, mesh.cloud);
  } else if (extension == ".obj") {
    pcl::io::loadOBJFile(path, mesh);
  } else if (extension == ".stl") {
    pcl::io::loadPolygonFileSTL(path, mesh);
  } else if (is_mesh) {
    pcl::io::loadPLYFile(path, mesh);
  } else {
    pcl::io::loadPLYFile(path, mesh.cloud);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << time.count() << ' '
            << (is_mesh ? mesh.polygons.size() : mesh.cloud.width * mesh.cloud.height) << '\n';
}
