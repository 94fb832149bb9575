file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel-bench ${sources})
set_target_properties(kernel-bench PROPERTIES UNITY_BUILD ON)
target_compile_options(kernel-bench PRIVATE -O1)  # Nothing here is hot, and CLI11 is slow to compile.
target_link_libraries(kernel-bench PRIVATE kb_ablation kb_sweep CLI11::CLI11)

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-W")
string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${options})
string(JOIN ", " libraries "CLI11 ${CLI11_VERSION}" "nlohmann-json ${nlohmann_json_VERSION}"
  "OpenMP ${OpenMP_CXX_SPEC_DATE}")
set_property(SOURCE build_info.cpp PROPERTY COMPILE_DEFINITIONS
  KB_VERSION="${PROJECT_VERSION}"
  KB_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  KB_FLAGS="${flags}"
  KB_LIBRARIES="${libraries}")
