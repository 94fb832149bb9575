# Only for ./run, which builds every layer with the fuzzer's instrumentation.
if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  add_executable(readers_fuzzer readers_fuzzer.cpp)
  target_link_libraries(readers_fuzzer PRIVATE kb_problems)
  target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
