cmake_minimum_required(VERSION 3.22)
project(kernel-bench VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "GEMM benchmark runner that checks every result")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Most of the time to compile a file, or to lint it, goes on the headers that they all share.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

option(BUILD_TESTING "Build the tests" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)
include(cmake/Layers.cmake)

# Each layer may use only those above it.
add_subdirectory(src/support)
add_subdirectory(src/formats)
add_subdirectory(src/problems)
add_subdirectory(src/runtime)
add_subdirectory(src/machine)
add_subdirectory(src/gemm)
add_subdirectory(src/backends)
add_subdirectory(src/check)
add_subdirectory(src/measure)
add_subdirectory(src/records)
add_subdirectory(src/history)
add_subdirectory(src/analysis)
add_subdirectory(src/session)
add_subdirectory(src/sweep)
add_subdirectory(src/ablation)
add_subdirectory(src/cli)

add_subdirectory(bench EXCLUDE_FROM_ALL)
include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
