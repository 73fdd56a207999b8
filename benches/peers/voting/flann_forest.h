#pragma once

#include <functional>
#include <vector>

// Gives the rows of each query's k nearest, query after query, looking at `checks` leaves.
using Search = std::function<std::vector<int>(std::vector<float>& queries, int k, int checks)>;

// A forest of four randomised k-d trees over `rows`, which must outlive it.
Search flann_forest(std::vector<float>& rows, size_t dimensions);
