file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kb_report OBJECT ${sources})
target_link_libraries(kb_report PRIVATE kb_history)
set_target_properties(kb_report PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
embed_files(kb_report page_assets
  ${CMAKE_CURRENT_SOURCE_DIR}/page.css ${CMAKE_CURRENT_SOURCE_DIR}/page.js)
target_sources(kb_analysis PRIVATE $<TARGET_OBJECTS:kb_report>)
