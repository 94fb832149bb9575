# add_layer(NAME [NOT_HOT] [USES library...]): the static library kb_NAME, from this folder's sources.
# NOT_HOT is for a layer where no time is spent: it is optimised less, to compile sooner.
function(add_layer name)
  cmake_parse_arguments(LAYER "NOT_HOT" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(kb_${name} STATIC ${sources})
  set_target_properties(kb_${name} PROPERTIES UNITY_BUILD ON)
  target_include_directories(kb_${name} PUBLIC
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include)
  target_link_libraries(kb_${name} PUBLIC ${LAYER_USES})
  if(LAYER_NOT_HOT)
    target_compile_options(kb_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()

# embed_files(TARGET FUNCTION FILE...): builds text files into TARGET, which declares
# `std::span<const EmbeddedFile> kb::FUNCTION()` (support/embedded.h) to read them.
function(embed_files target function)
  set(entries "")
  foreach(file ${ARGN})
    file(READ ${file} text)
    get_filename_component(name ${file} NAME)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
