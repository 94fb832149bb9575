#pragma once

#include <map>
#include <string>

namespace kb {

// The version, the compiler and its flags, ISA levels and library versions, by name.
std::map<std::string, std::string> build_info();

}  // namespace kb
