# A program with no library but the kernels'. This folder is also a project by itself, which
# scripts/test-kernels builds for Arm and under sanitizers.
if(NOT DEFINED PROJECT_NAME)
  cmake_minimum_required(VERSION 3.22)
  project(native-properties LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  find_package(OpenMP REQUIRED)
  get_filename_component(root ../../.. ABSOLUTE)
  include(${root}/cmake/Kernels.cmake)
  add_subdirectory(${root}/src/backends/native/engine engine)
  target_sources(kb_native_engine PRIVATE ${root}/src/machine/isa.cpp)
endif()

add_executable(native_properties main.cpp reference.cpp trial.cpp)
set_target_properties(native_properties PROPERTIES UNITY_BUILD ON)
target_link_libraries(native_properties PRIVATE kb_native_engine)
target_compile_options(native_properties PRIVATE -O1)
add_test(NAME NativeKernels.MatchAPlainLoop COMMAND native_properties)
