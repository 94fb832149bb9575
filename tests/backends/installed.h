#pragma once

#include <map>
#include <string>

#include "support/process.h"
#include "support/text.h"

namespace kb {

// The file of a library that the tests use; empty if it is not installed. It is found without the
// product's loader, so that a fault there fails a test and does not skip it.
inline std::string installed_library(const std::string& name) {
  const std::map<std::string, std::string> peers = {{"mkl", "python/lib/libmkl_rt.so.3"},
                                                    {"aocl", "python/lib/libaocl.so"},
                                                    {"onednn_3_2", "python/lib/libdnnl.so.3"},
                                                    {"onednn_3", "conda/lib/libdnnl.so.3"}};
  const auto if_there = [](const Path& file) { return exists(file) ? file.string() : ""; };
  if (peers.contains(name)) return if_there(BUILD_DIR "/peers/" + peers.at(name));
  if (name.ends_with("-serial")) {  // Debian keeps each build in a folder of its own.
    const Path usual = installed_library(split(name, "-").front());
    return usual.empty() ? "" : if_there(usual.parent_path() / name / usual.filename());
  }
  const std::string file = fmt::format("\tlib{}.so.", name == "onednn" ? "dnnl" : name);
  for (const std::string& line : split(run_program({{"/sbin/ldconfig", "-p"}}, 60).output, "\n")) {
    if (line.starts_with(file)) return line.substr(line.find('/'));
  }
  return "";
}

}  // namespace kb
