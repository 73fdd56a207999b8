// Reads points as float32 triples from stdin, takes the largest plane out and clusters the rest.
// Prints the seconds that this took, and then each point's cluster, or -1.

#include <pcl/point_types.h>
#include <pcl/segmentation/extract_clusters.h>
#include <pcl/segmentation/sac_segmentation.h>

#include <chrono>
#include <cstdio>

int main(int, char** arguments) {
    using Point = pcl::PointXYZ;
    auto cloud = pcl::make_shared<pcl::PointCloud<Point>>();
    for (float p[3]; std::fread(p, sizeof p, 1, stdin) == 1;) cloud->emplace_back(p[0], p[1], p[2]);
    const auto start = std::chrono::steady_clock::now();

    pcl::SACSegmentation<Point> ransac;
    ransac.setModelType(pcl::SACMODEL_PLANE);
    ransac.setMethodType(pcl::SAC_RANSAC);
    ransac.setDistanceThreshold(0.01);
    ransac.setInputCloud(cloud);
    pcl::PointIndices table;
    pcl::ModelCoefficients plane;
    ransac.segment(table, plane);
    std::vector<bool> is_table(cloud->size());
    for (auto index : table.indices) is_table[index] = true;
    auto rest = pcl::make_shared<pcl::Indices>();
    for (size_t index = 0; index < cloud->size(); index++) {
        if (!is_table[index]) rest->push_back(index);
    }

    pcl::EuclideanClusterExtraction<Point> extraction;
    extraction.setClusterTolerance(std::atof(arguments[1]));
    extraction.setMinClusterSize(100);
    extraction.setInputCloud(cloud);
    extraction.setIndices(rest);
    std::vector<pcl::PointIndices> clusters;
    extraction.extract(clusters);

    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::vector<int> owners(cloud->size(), -1);
    for (size_t number = 0; number < clusters.size(); number++) {
        for (auto index : clusters[number].indices) owners[index] = number;
    }
    std::printf("%f\n", seconds.count());
    for (int owner : owners) std::printf("%d\n", owner);
}
