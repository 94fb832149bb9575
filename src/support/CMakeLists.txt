add_layer(support USES fmt::fmt tomlplusplus::tomlplusplus Threads::Threads ${CSV_LIBRARY}
  ${XXHASH_LIBRARY})
target_include_directories(kb_support SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR} ${UTF8_INCLUDE_DIR})
