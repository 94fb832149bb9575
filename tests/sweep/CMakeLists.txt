add_suite(sweep)

# One kernel as it was, after a slowdown, and after a bug.
foreach(version usual slow wrong)
  add_library(sweep_kernel_${version} MODULE kernel.cpp)
  target_include_directories(sweep_kernel_${version} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(sweep_kernel_${version} PRIVATE VERSION="${version}")
  add_dependencies(sweep_tests sweep_kernel_${version})
endforeach()
