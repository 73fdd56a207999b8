cmake_minimum_required(VERSION 3.16)
project(voting_peers C CXX)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_STANDARD 17)

find_package(PCL 1.13 REQUIRED COMPONENTS common features search)
find_package(OpenMP REQUIRED)

add_executable(pcl_voting pcl_voting.cpp flann_forest.cpp)
target_include_directories(pcl_voting PRIVATE ${PCL_INCLUDE_DIRS})
target_link_libraries(pcl_voting ${PCL_LIBRARIES} OpenMP::OpenMP_CXX lz4)

# FLANN is all headers, so it gets this machine's instructions. Code that includes PCL must keep
# the memory alignment that the installed library was built with.
set_source_files_properties(flann_forest.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-ffast-math")
