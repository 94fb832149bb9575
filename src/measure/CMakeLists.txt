add_layer(measure USES kb_check OpenMP::OpenMP_CXX)

# The control is the same code wherever its source and its compiler are the same.
set(control_loop frozen/control_loop.cpp)
file(READ ${control_loop} control_source)
string(MD5 source_hash "${control_source}")
if(NOT source_hash STREQUAL 657252947ad366becf583fe14831f5bd)
  message(FATAL_ERROR "${control_loop} has changed, so diff could no longer cancel drift against "
    "stored results. Undo the change.")
endif()
string(MD5 control_hash "${control_source} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(SUBSTRING ${control_hash} 0 8 control_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${control_loop})
target_sources(kb_measure PRIVATE ${control_loop})
set_source_files_properties(control.cpp PROPERTIES
  COMPILE_DEFINITIONS CONTROL_HASH="${control_hash}")
set_source_files_properties(${control_loop} PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=fast;-falign-loops=64")
