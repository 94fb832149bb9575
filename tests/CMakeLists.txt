find_package(GTest REQUIRED)

add_library(kb_test_support STATIC program.cpp)
target_include_directories(kb_test_support PUBLIC .)
target_link_libraries(kb_test_support PUBLIC kb_support GTest::gtest_main GTest::gmock)
target_compile_definitions(kb_test_support PUBLIC
  BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# add_suite(NAME [library...]): the test program NAME_tests, from this folder's *_test.cpp.
# They are compiled as one unit and unoptimised, which makes them several times quicker to build.
function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE kb_test_support ${ARGN})
  add_dependencies(${name}_tests kernel-bench)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

include(GoogleTest)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
