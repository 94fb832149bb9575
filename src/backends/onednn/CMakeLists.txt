# Found by its files: the package's own CMake config would demand the OpenCL headers too.
option(WITH_ONEDNN "Build the onednn backend where oneDNN is found" ON)
if(WITH_ONEDNN AND NOT BUILD_STATIC)
  find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
  find_library(ONEDNN_LIBRARY dnnl)
endif()

if(WITH_ONEDNN AND NOT BUILD_STATIC AND ONEDNN_INCLUDE_DIR AND ONEDNN_LIBRARY)
  add_backend_sources(onednn.cpp)
  target_include_directories(kb_backends SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
  target_link_libraries(kb_backends PRIVATE ${ONEDNN_LIBRARY})
  # A oneDNN from conda needs the newer libstdc++ beside it, which the loader finds but ld does not.
  target_link_options(kb_backends INTERFACE LINKER:--allow-shlib-undefined)
else()
  message(STATUS "Building without the onednn backend")
  add_backend_sources(absent.cpp)
endif()
