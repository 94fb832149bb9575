#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// Interprets one kernel of a PTX text, as far as kernels.ptx uses the language. It uses only the
// low half of a 32-bit value that may overflow, so all registers have 64 bits here.
class PtxKernel {
 public:
  PtxKernel(const std::string& module, const std::string& name) {
    const size_t start = module.find(".entry " + name + "(");
    std::istringstream lines(module.substr(start, module.find("\n}", start) - start));
    for (std::string line; std::getline(lines, line);) read_line(line.substr(0, line.find("//")));
  }

  // `check` sees every access to memory.
  void run(const std::vector<uint64_t>& parameters, unsigned block, unsigned lane,
           const std::function<void(uint64_t, size_t)>& check) {
    for (size_t i = 0; i < parameters_.size(); ++i) values_[parameters_[i]] = parameters[i];
    values_["%ctaid.x"] = block;
    values_["%tid.x"] = lane;
    for (size_t next = 0;;) {
      const auto& [guard, wanted, name, type, size, operands] = code_.at(next++);
      if (guard != nullptr && (*guard != 0) != wanted) continue;
      if (name == "ret") return;
      uint64_t& result = *operands.at(0);
      const uint64_t a = operands.size() > 1 ? *operands[1] : 0;
      const uint64_t b = operands.size() > 2 ? *operands[2] : 0;
      if (name == "bra") {
        next = result;
      } else if (name == "st") {
        check(result, size);
        std::memcpy(reinterpret_cast<void*>(result), &a, size);
      } else if (name == "ld" && type != "param") {
        const uint64_t address = *operands.back();
        check(address, size * (operands.size() - 1));
        std::memcpy(&(result = 0), reinterpret_cast<void*>(address), size);
      } else {
        result =
            name == "mad" ? a * b + *operands.at(3) : compute(name == "setp" ? type : name, a, b);
      }
    }
  }

  size_t parameter_count() const { return parameters_.size(); }

 private:
  struct Instruction {
    const uint64_t* guard = nullptr;
    bool wanted = true;
    std::string name, type;  // The first two parts of, say, setp.ge.u64.
    size_t size = 0;
    std::vector<uint64_t*> operands;
  };

  static uint64_t compute(const std::string& name, uint64_t a, uint64_t b) {
    if (name == "ld" || name == "mov" || name == "cvt" || name == "cvta") return a;
    if (name == "add") return a + b;
    if (name == "sub") return a - b;
    if (name == "mul") return a * b;
    if (name == "div") return a / b;
    if (name == "rem") return a % b;
    if (name == "min") return std::min(a, b);
    if (name == "shl") return a << b;
    if (name == "shr") return a >> b;
    if (name == "or") return a | b;
    if (name == "eq") return a == b;
    if (name == "ne") return a != b;
    if (name == "lt") return a < b;
    if (name == "ge") return a >= b;
    throw std::runtime_error("the interpreter lacks " + name);
  }

  static std::vector<std::string> words_of(std::string text, const char* separators) {
    for (char& letter : text) letter = std::strchr(separators, letter) != nullptr ? ' ' : letter;
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    return words;
  }

  void read_line(const std::string& line) {
    std::vector<std::string> words = words_of(line, ",;()[]{}");
    if (words.empty()) return;
    if (words[0][0] == '.') {
      for (const std::string& word : words) {
        if (word.starts_with("p_")) parameters_.push_back(word);
      }
      return;
    }
    if (words[0].back() == ':') {
      values_[words_of(words[0], ":")[0]] = code_.size();
      return;
    }
    Instruction& instruction = code_.emplace_back();
    if (words[0][0] == '@') {
      instruction.wanted = words[0][1] != '!';
      instruction.guard = &values_[words_of(words[0], "@!")[0]];
      words.erase(words.begin());
    }
    const std::vector<std::string> parts = words_of(words[0], ".");
    instruction.name = parts[0];
    if (parts.size() > 1) {
      instruction.type = parts[1];
      instruction.size = std::stoul(parts.back().substr(1)) / 8;
    }
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i][0] >= '0' && words[i][0] <= '9') values_[words[i]] = std::stoul(words[i]);
      instruction.operands.push_back(&values_[words[i]]);
    }
  }

  std::map<std::string, uint64_t> values_;  // Registers, parameters, labels and constants.
  std::vector<std::string> parameters_;
  std::vector<Instruction> code_;
};
