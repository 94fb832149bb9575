# The native engine. It needs no library but OpenMP, so that it can be
# cross-compiled and tested where the program's other libraries are not at hand.
get_filename_component(src .. ABSOLUTE)
file(GLOB sources CONFIGURE_DEPENDS *.cpp routes/*.cpp)
add_library(kb_gemm STATIC ${sources})
target_include_directories(kb_gemm PUBLIC ${src} ${GENERATED_DIR})
target_link_libraries(kb_gemm PUBLIC kb_formats kb_runtime)

# Integers that pass through vector registers queue behind the multiplications of the last tile.
set(scalar_flags -fno-tree-vectorize)
target_compile_options(kb_gemm PRIVATE ${scalar_flags})

set(salt ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE}
  ${CMAKE_CXX_FLAGS} ${ARCH_FLAGS} ${scalar_flags})
foreach(level ${BUILT_ISA_LEVELS})
  set(flags -ffp-contract=fast -falign-loops=32 ${ISA_FLAGS_${level}})
  target_sources(kb_gemm PRIVATE isa/${level}.cpp)
  set_source_files_properties(isa/${level}.cpp PROPERTIES COMPILE_OPTIONS "${flags}")
  list(APPEND salt ${flags})
endforeach()

file(GLOB_RECURSE hashed CONFIGURE_DEPENDS
  *.cpp *.h ${src}/formats/*.h ${src}/runtime/*.h ${src}/support/rounding.h)
set(hash_file ${GENERATED_DIR}/native_hash.inc)
add_custom_command(OUTPUT ${hash_file}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${hash_file} "-DSALT=${salt}" "-DSOURCES=${hashed}"
    -P ${src}/../cmake/HashSources.cmake
  DEPENDS ${hashed} VERBATIM)
set_source_files_properties(families.cpp PROPERTIES
  OBJECT_DEPENDS ${hash_file} SKIP_UNITY_BUILD_INCLUSION ON)
# Files with flags of their own, as those in isa/, stay out of the unit.
set_target_properties(kb_gemm PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
