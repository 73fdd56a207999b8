// PCL's side of compare.py. It reads the arrays that the `voting` program wrote, and prints JSON.

#include <omp.h>
#include <pcl/features/normal_3d_omp.h>
#include <pcl/features/shot_omp.h>
#include <pcl/search/kdtree.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "flann_forest.h"

using Eigen::Vector3f;
using Point = pcl::PointXYZ;
using Points = pcl::PointCloud<Point>;
using Normals = pcl::PointCloud<pcl::Normal>;
using Shots = pcl::PointCloud<pcl::SHOT352>;
using Path = std::filesystem::path;

// The preset's settings.
constexpr int NORMAL_NEIGHBOURS = 20, NEIGHBOURS = 5;
constexpr float SHAPE_RADIUS = 0.3f, BANDWIDTH = 0.5f;

std::vector<float> read(const Path& path) {
  std::vector<float> values(file_size(path) / sizeof(float));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(values.data()), file_size(path));
  return values;
}

template <typename Cloud>
void write(const Path& path, const Cloud& cloud) {
  const auto bytes = cloud.size() * sizeof(cloud[0]);
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(cloud.data()), bytes);
}

template <typename Work>
double timed(int repeats, Work work) {
  double least = INFINITY;
  while (repeats--) {
    const double start = omp_get_wtime();
    work();
    least = std::min(least, omp_get_wtime() - start);
  }
  return least;
}

struct Surface {
  Points::Ptr points{new Points}, keypoints{new Points};
  Normals::Ptr normals{new Normals};

  Surface(const float* p, const float* n, size_t count, const float* keys, size_t key_count) {
    for (size_t i = 0; i < 3 * count; i += 3) {
      points->push_back({p[i], p[i + 1], p[i + 2]});
      normals->push_back({n[i], n[i + 1], n[i + 2]});
    }
    for (size_t i = 0; i < key_count; ++i) keypoints->push_back((*points)[size_t(keys[i])]);
  }

  template <typename Estimator>
  Normals fit_normals(Estimator estimator, int neighbours) const {
    Normals fitted;
    estimator.setInputCloud(points);
    estimator.setSearchMethod(pcl::make_shared<pcl::search::KdTree<Point>>(false));
    estimator.setKSearch(neighbours);
    estimator.compute(fitted);
    return fitted;
  }

  template <typename Estimator>
  Shots describe(Estimator estimator, float radius) const {
    Shots shots;
    estimator.setInputCloud(keypoints);
    estimator.setSearchSurface(points);
    estimator.setInputNormals(normals);
    estimator.setRadiusSearch(radius);
    estimator.compute(shots);
    return shots;
  }
};

auto threaded_normals() { return pcl::NormalEstimationOMP<Point, pcl::Normal>(omp_get_max_threads()); }

auto threaded_shot() {
  return pcl::SHOTEstimationOMP<Point, pcl::Normal, pcl::SHOT352>(omp_get_max_threads());
}

// Times the plain and the OpenMP class of each, and reports the faster.
void scan(const Path& folder, float radius) {
  const auto points = read(folder / "points"), normals = read(folder / "normals");
  const auto keys = read(folder / "keypoints");
  const Surface surface(points.data(), normals.data(), points.size() / 3, keys.data(), keys.size());
  Normals fitted;
  Shots shots;
  const double normals_time = std::min(
      timed(2, [&] { surface.fit_normals(pcl::NormalEstimation<Point, pcl::Normal>(), 10); }),
      timed(2, [&] { fitted = surface.fit_normals(threaded_normals(), 10); }));
  const double shot_time = std::min(
      timed(2, [&] { surface.describe(threaded_shot(), radius); }),
      timed(2, [&] { shots = surface.describe(pcl::SHOTEstimation<Point, pcl::Normal>(), radius); }));
  write(folder / "pcl_normals", fitted);
  write(folder / "pcl_shots", shots);
  std::cout << "{\"normals\": " << normals_time << ", \"shot\": " << shot_time << "}\n";
}

struct Feature {
  int label;
  Vector3f position, centre;
  Eigen::Matrix3f frame_from_shape;
};

struct Shape {
  int label;
  Vector3f centre;
  Surface surface;

  // Appends the keypoints that have a descriptor.
  void describe(std::vector<Feature>& features, std::vector<float>& descriptors) const {
    const Shots shots = surface.describe(threaded_shot(), SHAPE_RADIUS);
    for (size_t i = 0; i < shots.size(); ++i) {
      if (!std::isfinite(shots[i].descriptor[0])) continue;
      const Vector3f position = (*surface.keypoints)[i].getVector3fMap();
      features.push_back({label, position, centre, Eigen::Matrix3f(shots[i].rf).transpose()});
      descriptors.insert(descriptors.end(), shots[i].descriptor, std::end(shots[i].descriptor));
    }
  }
};

std::vector<Shape> read_shapes(const Path& path) {
  const auto values = read(path);
  std::vector<Shape> shapes;
  for (const float* at = values.data(); at < values.data() + values.size();) {
    const size_t count = at[1], key_count = at[2];
    const float *points = at + 6, *normals = points + 3 * count, *keys = normals + 3 * count;
    shapes.push_back({int(at[0]), Vector3f(at + 3), {points, normals, count, keys, key_count}});
    at = keys + key_count;
  }
  return shapes;
}

// The highest density that mean shift reaches from any vote.
float peak_density(const std::vector<Vector3f>& votes) {
  float peak = 0;
  for (Vector3f at : votes) {
    float density = 0;
    for (int step = 0; step < 200; ++step) {
      Vector3f pull = Vector3f::Zero();
      density = 0;
      for (const Vector3f& vote : votes) {
        const float squared = (vote - at).squaredNorm() / (BANDWIDTH * BANDWIDTH);
        const float weight = squared <= 1 ? std::exp(-squared / 2) : 0;
        pull += weight * (vote - at);
        density += weight;
      }
      if (pull.norm() <= 1e-3f * BANDWIDTH * density) break;
      at += pull / density;
    }
    peak = std::max(peak, density);
  }
  return peak;
}

int vote(const std::vector<Feature>& pool, const std::vector<Feature>& features,
         const std::vector<int>& matches) {
  std::map<int, std::vector<Vector3f>> votes;
  for (size_t i = 0; i < matches.size(); ++i) {
    const Feature &found = features[i / NEIGHBOURS], &stored = pool[matches[i]];
    const Vector3f local = stored.frame_from_shape * (stored.centre - stored.position);
    votes[stored.label].push_back(found.position + found.frame_from_shape.transpose() * local);
  }
  std::pair<float, int> best{0, -1};
  for (const auto& [label, centres] : votes) {
    if (centres.size() > best.first) best = std::max(best, {peak_density(centres), label});
  }
  return best.second;
}

// Reports seconds a shape. Voting is not PCL's work, so it is left out of the times.
void classify(const Path& folder) {
  std::vector<Feature> pool;
  std::vector<float> rows;
  for (const Shape& shape : read_shapes(folder / "train")) shape.describe(pool, rows);
  const Search search = flann_forest(rows, pcl::SHOT352::descriptorSize());

  const auto shapes = read_shapes(folder / "test");
  const double count = shapes.size();
  std::vector<std::vector<Feature>> features(shapes.size());
  std::vector<std::vector<float>> queries(shapes.size());
  const double normals_time = timed(1, [&] {
    for (const Shape& shape : shapes) shape.surface.fit_normals(threaded_normals(), NORMAL_NEIGHBOURS);
  });
  const double shot_time = timed(1, [&] {
    for (size_t i = 0; i < shapes.size(); ++i) shapes[i].describe(features[i], queries[i]);
  });
  std::cout << "{\"normals\": " << normals_time / count << ", \"shot\": " << shot_time / count;
  for (const int checks : {8, 16, 32, 64, 128, 256, 512}) {
    std::vector<std::vector<int>> matches;
    const double search_time = timed(1, [&] {
      for (auto& query : queries) matches.push_back(search(query, NEIGHBOURS, checks));
    });
    int right = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : right)
    for (size_t i = 0; i < shapes.size(); ++i) {
      right += vote(pool, features[i], matches[i]) == shapes[i].label;
    }
    std::cout << (checks == 8 ? ", \"forests\": [" : ", ") << "{\"checks\": " << checks
              << ", \"search\": " << search_time / count << ", \"accuracy\": " << 100 * right / count
              << "}";
  }
  std::cout << "]}\n";
}

int main(int count, char** arguments) {
  pcl::console::setVerbosityLevel(pcl::console::L_ERROR);
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.at(0) == "scan") {
    scan(words.at(1), std::stof(words.at(2)));
  } else {
    classify(words.at(1));
  }
}
