file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel-bench ${sources})
target_link_libraries(kernel-bench PRIVATE kb_measure kb_analysis CLI11::CLI11)
