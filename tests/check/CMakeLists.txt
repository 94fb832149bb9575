add_library(faulty_cblas MODULE faulty_cblas.cpp)
add_library(faulty_plugin MODULE faulty_plugin.cpp)
target_include_directories(faulty_plugin PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
add_library(general_plugin MODULE general_plugin.cpp ${PROJECT_SOURCE_DIR}/src/formats/format.cpp)
target_include_directories(general_plugin PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(faulty_cblas faulty_plugin general_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_suite(check kb_check)
add_dependencies(check_tests faulty_cblas faulty_plugin general_plugin)
