#include "backends/compiled/kernel_builder.h"

#include <elf.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "backends/plugin/plugin.h"
#include "support/embedded.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {

std::span<const EmbeddedFile> kernel_template_files();
std::span<const EmbeddedFile> kernel_header_files();

namespace {

Path find_cxx(const std::string& name) {
  for (const std::string& candidate :
       name.empty() ? split("g++ clang++ c++", " ") : std::vector{name}) {
    if (const std::optional<Path> found = find_program(candidate)) return *found;
  }
  throw Error("cannot find {}: install it, or give its path as compiled:cxx=PATH",
              name.empty() ? "g++ or clang++" : "the compiler " + name);
}

std::string dtype_constant(Dtype dtype) {
  std::string name(name_of(dtype));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return "KB_" + name;
}

// The files after the colon of a make rule, as -MD writes it.
std::vector<Path> prerequisites(const std::string& rule) {
  std::vector<Path> files;
  std::string file;
  for (size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = std::string_view(rule).substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      file += rule[++i];
    } else if (rule[i] != ' ' && rule[i] != '\n' && pair != "\\\n") {
      file += rule[i];
    } else if (!file.empty()) {
      files.emplace_back(std::exchange(file, {}));
    }
  }
  return files;
}

}  // namespace

KernelBuilder::KernelBuilder(const BackendSetup& setup)
    : setup_(setup),
      fusion_(setup),
      sets_(setup.key("flag_file")),
      compiler_(find_cxx(setup.key("cxx"))),
      flags_(expand("base " + setup.key("flags", "native"))) {
  if (setup.keys.contains("source")) source_ = std::filesystem::absolute(setup.key("source"));
}

std::vector<std::string> KernelBuilder::expand(const std::string& text) const {
  return sets_.expand(text, compiler_.version());
}

BackendFacts KernelBuilder::describe() {
  require_writable_folders(setup_);
  compiler_.refresh();
  BackendFacts facts{hash_text(recipe() + (source_.empty() ? "" : read_file(source_))),
                     {{"compiler", compiler_.program()},
                      {"version", split(compiler_.version() + "\n?", "\n").front()},
                      {"flags", join(flags_, " ")},
                      {"source", source_.empty() ? "built in" : source_.string()}}};
  facts.features = Plugin::interface_features();
  if (!source_.empty()) facts.libraries = {source_};
  return facts;
}

std::string KernelBuilder::recipe() const {
  std::string text = compiler_.identity() + cpu_identity() + join(flags_, "\n");
  for (const EmbeddedFile& header : kernel_header_files()) text += header.text;
  return text +=
         source_.empty() ? kernel_template_files().front().text : source_.extension().string();
}

std::string KernelBuilder::problem_header(const Problem& p) const {
  const FusedSteps fused = fusion_.steps(p);
  std::string steps;
  for (const FusedStep& step : std::span(fused.steps, fused.count)) {
    steps += fmt::format("{{kb::FusedFunction::{}, {}}}, ", name_of(step.function), step.parameter);
  }
  std::string header;
  const auto define = [&](const char* name, const auto& value, const char* suffix = "") {
    header += fmt::format("#define KB_{} {}{}\n", name, value, suffix);
  };
  const View a = p.a_view(), b = p.b_view(), c = p.c_view();
  for (const auto& [name, size] :
       std::initializer_list<std::pair<const char*, int64_t>>{{"M", p.m},
                                                              {"N", p.n},
                                                              {"K", p.k},
                                                              {"BATCH", p.batch},
                                                              {"GROUPS", std::ssize(p.groups)},
                                                              {"LDA", a.leading_dimension()},
                                                              {"LDB", b.leading_dimension()},
                                                              {"LDC", c.leading_dimension()},
                                                              {"STRIDE_A", a.matrix_stride()},
                                                              {"STRIDE_B", b.matrix_stride()},
                                                              {"STRIDE_C", c.matrix_stride()}}) {
    define(name, size, "L");
  }
  define("TRANS_A", int{a.transposed});
  define("TRANS_B", int{b.transposed});
  define("DTYPE", dtype_constant(p.dtype()));
  define("DTYPE_B", dtype_constant(b.format.type));
  define("RESULT", dtype_constant(p.result()));
  define("WEIGHTS", p.a.constant   ? "KB_WEIGHTS_IN_A"
                    : p.b.constant ? "KB_WEIGHTS_IN_B"
                                   : "KB_WEIGHTS_NONE");
  define("ALPHA", fmt::format("({:#})", p.alpha));
  define("BETA", fmt::format("({:#})", p.beta));
  define("EPILOGUE", fmt::format("{{{}, {{{}}}}}", fused.count, steps));
  return header;
}

void KernelBuilder::write_sources(const Problem& problem, const Path& folder) const {
  replace_file(folder / "problem.h", problem_header(problem));
  for (const EmbeddedFile& header : kernel_header_files()) {
    replace_file(folder / "kernel_bench" / header.name, header.text);
  }
  if (source_.empty()) {
    replace_file(folder / "kernel.cpp", kernel_template_files().front().text);
  } else {
    replace_file(folder / ("kernel" + source_.extension().string()), read_file(source_));
  }
}

std::vector<Path> KernelBuilder::compile_in(const Path& folder) const {
  const auto run = [&](std::vector<std::string> before, const std::vector<std::string>& after) {
    before.insert(before.end(), flags_.begin(), flags_.end());
    before.insert(before.end(), after.begin(), after.end());
    // One of the steps has no use for each flag, which Clang would hold against it.
    before.insert(before.end(), {"-fno-lto", "-Wno-unused-command-line-argument"});
    compiler_.run(std::move(before));
  };
  // A user's source is compiled where it lies, so that it finds the headers beside it.
  const bool is_c = source_.extension() == ".c";
  run({"-x", is_c ? "c" : "c++", is_c ? "-std=gnu17" : "-std=gnu++20", "-fPIC", "-I", folder,
       "-include", folder / "problem.h", source_.empty() ? folder / "kernel.cpp" : source_},
      {"-S", "-o", folder / "kernel.s", "-MD", "-MT", "kernel", "-MF", folder / "kernel.d"});
  // Linked without fast math, which would add code that changes the process's floating-point mode.
  run({"-shared", folder / "kernel.s"},
      {"-O2", "-fno-fast-math", "-fno-unsafe-math-optimizations", "-Wl,--build-id=none,-z,defs",
       "-o", folder / "kernel.so"});

  std::vector<Path> inputs = prerequisites(read_file(folder / "kernel.d"));
  std::erase_if(inputs, [&](const Path& input) {
    return input.lexically_normal().string().starts_with(folder.lexically_normal().string());
  });
  std::filesystem::remove(folder / "kernel.d");
  return inputs;
}

Build KernelBuilder::build(const Problem& problem) const {
  std::string place = source_;
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    const char* const folders = std::getenv(variable);
    place += fmt::format("\n{}", folders != nullptr ? folders : "");
  }
  return cached_build(recipe() + problem_header(problem), place, [&](const Path& folder) {
    write_sources(problem, folder);
    return compile_in(folder);
  });
}

void KernelBuilder::dump(const Problem& problem) const {
  const Path folder = dump_folder(setup_, problem, "compiled");
  write_sources(problem, folder);
  replace_file(folder / "flags.txt", join(flags_, " ") + '\n');
  for (const char* stale : {"kernel.s", "kernel.so", "error.txt"}) {
    std::filesystem::remove(folder / stale);
  }
  try {
    const Path built = build(problem).folder;
    for (const char* file : {"kernel.s", "kernel.so"}) {
      replace_file(folder / file, read_file(built / file));
    }
  } catch (const CompileError& error) {
    replace_file(folder / "error.txt", error.output);
  }
}

// The segments that are loaded, which leaves out local names and debugging information.
std::string KernelBuilder::machine_code_hash(const Build& build) {
  const std::string file = read_file(library_of(build));
  const auto read_at = [&](auto& record, size_t offset) {
    file.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  };
  Elf64_Ehdr header{};
  read_at(header, 0);
  std::string loaded;
  for (int index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    read_at(segment, header.e_phoff + index * header.e_phentsize);
    if (segment.p_type == PT_LOAD) loaded += file.substr(segment.p_offset, segment.p_filesz);
  }
  return hash_text(loaded.substr(sizeof header));
}

}  // namespace kb
