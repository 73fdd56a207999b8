#include "flann_forest.h"

#include <omp.h>

#include <flann/flann.hpp>
#include <memory>

Search flann_forest(std::vector<float>& rows, size_t dimensions) {
  const flann::Matrix<float> matrix(rows.data(), rows.size() / dimensions, dimensions);
  auto index = std::make_shared<flann::Index<flann::L2<float>>>(matrix, flann::KDTreeIndexParams(4));
  index->buildIndex();
  return [index, dimensions](std::vector<float>& queries, int k, int checks) {
    const size_t count = queries.size() / dimensions;
    std::vector<int> found(count * k);
    std::vector<float> distances(count * k);
    flann::Matrix<int> found_matrix(found.data(), count, k);
    flann::Matrix<float> distance_matrix(distances.data(), count, k);
    flann::SearchParams parameters(checks);
    parameters.cores = omp_get_max_threads();
    index->knnSearch({queries.data(), count, dimensions}, found_matrix, distance_matrix, k, parameters);
    return found;
  };
}
