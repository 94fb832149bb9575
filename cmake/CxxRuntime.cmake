# A process holds one shared libstdc++. If that were ours, a backend's library could not bring the
# newer one that it needs, as conda's oneDNN does. So ours is linked in, and with it fmt and toml++,
# whose shared libraries would load it again. Distributions ship no static ones: headers stand in.
string(APPEND CMAKE_EXE_LINKER_FLAGS " -static-libstdc++")

function(header_library target header)
  string(MAKE_C_IDENTIFIER ${header}_DIR folder)
  find_path(${folder} ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${folder}})
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

# From fmt 11, fmt/core.h has fmt::format only on request.
header_library(fmt_headers fmt/format.h FMT_DEPRECATED_HEAVY_CORE)
# Used header-only, fmt costs every file two seconds. So one file emits all that fmt would export.
file(CONFIGURE OUTPUT fmt.cpp CONTENT
  "#define FMT_HEADER_ONLY\n#define FMT_API __attribute__((used))\n#include <fmt/format.h>\n")
add_library(fmt STATIC ${PROJECT_BINARY_DIR}/fmt.cpp)
target_link_libraries(fmt PUBLIC fmt_headers)
# Clang would emit an inline destructor under only one of its two names.
target_compile_options(fmt PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -mno-constructor-aliases>")
add_library(fmt::fmt ALIAS fmt)

header_library(toml_headers toml++/toml.h TOML_HEADER_ONLY=0)
file(CONFIGURE OUTPUT toml.cpp CONTENT "#define TOML_IMPLEMENTATION\n#include <toml++/toml.h>\n")
add_library(toml STATIC ${PROJECT_BINARY_DIR}/toml.cpp)
target_link_libraries(toml PUBLIC toml_headers)
add_library(tomlplusplus::tomlplusplus ALIAS toml)
