# For BUILD_STATIC. Distributions ship fmt and toml++ only as shared libraries, so their headers
# stand in. The backends that load other code at run time are left out.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
add_link_options(-static)

function(header_only_library target header definition)
  string(MAKE_C_IDENTIFIER ${header}_DIR folder)
  find_path(${folder} ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${folder}})
  target_compile_definitions(${target} INTERFACE ${definition})
endfunction()

header_only_library(fmt::fmt fmt/core.h FMT_HEADER_ONLY)
header_only_library(tomlplusplus::tomlplusplus toml++/toml.h TOML_HEADER_ONLY=1)
set(fmt_VERSION "(headers)")
set(tomlplusplus_VERSION "(headers)")
