add_layer(measure USES kb_backends OpenMP::OpenMP_CXX)

# The control is the same code wherever its source and its compiler are the same.
file(READ control_loop.cpp control_source)
string(MD5 control_hash "${control_source} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(SUBSTRING ${control_hash} 0 8 control_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS control_loop.cpp)
set_source_files_properties(control.cpp PROPERTIES
  COMPILE_DEFINITIONS CONTROL_HASH="${control_hash}")
set_source_files_properties(control_loop.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=fast;-falign-loops=64")
