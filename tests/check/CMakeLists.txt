add_library(faulty_cblas MODULE faulty_cblas.cpp)
set_target_properties(faulty_cblas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_suite(check kb_check)
add_dependencies(check_tests faulty_cblas)
