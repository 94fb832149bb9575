#include "analysis/report/gnuplot.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <memory>

#include "analysis/report/gnuplot_script.h"
#include "analysis/report/html.h"
#include "machine/machine.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

// A file in memory that a child can open by name, and that no kill can leave behind.
struct MemoryFile {
  Descriptor descriptor{memfd_create("gnuplot", MFD_CLOEXEC)};
  Path path = fmt::format("/proc/{}/fd/{}", getpid(), descriptor.get());
};

class GnuplotRun {
 public:
  explicit GnuplotRun(GnuplotScript script) : script_(std::move(script)) {
    write_all(input_.descriptor.get(), script_.text, "the script for gnuplot");
    try {
      child_ = std::make_unique<Child>(
          Launch{.arguments = {"gnuplot", "--default-settings", input_.path},
                 .environment = {"GNUTERM=unknown"},
                 .stdout_file = output_.path});
    } catch (const Error& failure) {
      throw Error("{}; charts need it (Debian and Ubuntu: apt install gnuplot-nox)",
                  failure.what());
    }
  }

  std::string pictures() {
    constexpr double kTimeoutSeconds = 600;
    if (child_->wait(kTimeoutSeconds) != 0) {
      const std::vector<std::string> lines = split(child_->output(), "\n");
      throw Error("gnuplot failed (5.4 or later is needed): {}", lines.empty() ? "" : lines.back());
    }
    return read_file(output_.path);
  }

  // Its titles would show as tooltips and its own tips need its script, so ours replace both.
  // Empty groups, most of its elements, would slow down a page of many charts.
  std::vector<std::string> svg_elements() {
    std::vector<std::string> elements;
    const std::string text = pictures();
    size_t open_group = std::string::npos;
    for (std::string_view rest = text; !rest.empty();) {
      const size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
      const std::string_view line = trim(rest.substr(0, end));
      rest.remove_prefix(end);
      if (line.starts_with("<svg")) elements.emplace_back();
      if (elements.empty() || line.empty() || line.starts_with("<title>") ||
          line.starts_with("<desc>") || line.starts_with("<?xml")) {
        continue;
      }
      std::string& svg = elements.back();
      const size_t group = std::exchange(open_group, std::string::npos);
      if (line == "</g>" && group != std::string::npos) {
        svg.resize(group);
      } else if (line.starts_with("<g onmousemove=")) {
        svg += "<g>" + element("title", escaped(tip_named_in(line))) + '\n';
      } else if (line.starts_with("<text")) {
        svg += label_named_in(line) + '\n';
      } else {
        if (line.starts_with("<g fill=") && line.find('>') + 1 == line.size()) {
          open_group = svg.size();
        }
        svg.append(line.starts_with("<g id=\"gnuplot_") ? "<g>" : line) += '\n';
      }
    }
    return elements;
  }

 private:
  const std::string& tip_named_in(std::string_view line) const {
    line.remove_prefix(line.find('\'') + 1);
    return *script_.tips.at(parse_integer(line.substr(0, line.find('\''))).value_or(-1));
  }

  // Whatever font the reader has is drawn to the width that the layout counted on.
  std::string label_named_in(std::string_view line) const {
    line = line.substr(0, line.find("</"));
    const std::optional<int64_t> number = parse_integer(line.substr(line.rfind('>') + 1));
    if (!number) return "";  // A tick or a legend's sample, without text.
    const auto& [words, width] = script_.labels.at(*number);
    return element("text", escaped(words),
                   fmt::format(R"(textLength="{:.1f}" lengthAdjust="spacingAndGlyphs" )"
                               R"(font-family="Arial,Helvetica,sans-serif")",
                               width));
  }

  GnuplotScript script_;
  MemoryFile input_;
  MemoryFile output_;
  std::unique_ptr<Child> child_;
};

}  // namespace

std::vector<std::string> draw_inline(std::span<const Chart> charts) {
  constexpr size_t kChartsPerProcess = 16;
  const size_t processes =
      std::clamp<size_t>(charts.size() / kChartsPerProcess, 1, this_machine().cores);
  std::deque<GnuplotRun> runs;
  for (size_t i = 0; i < processes; ++i) {
    GnuplotScript script;
    for (size_t at = i * charts.size() / processes; at < (i + 1) * charts.size() / processes;
         ++at) {
      script.add_picture(charts.subspan(at, 1), GnuplotScript::Terminal::inline_svg);
    }
    runs.emplace_back(std::move(script));
  }
  std::vector<std::string> elements;
  for (GnuplotRun& run : runs) std::ranges::move(run.svg_elements(), std::back_inserter(elements));
  // All define the same point shapes under the same ids, which a page must hold only once.
  for (size_t i = 1; i < elements.size(); ++i) {
    constexpr std::string_view kEnd = "</defs>";
    const size_t first = elements[i].find("<defs>");
    const size_t end = elements[i].find(kEnd);
    if (first < end && end != std::string::npos) {
      elements[i].erase(first, end + kEnd.size() - first);
    }
  }
  if (elements.size() == charts.size()) return elements;
  throw Error("gnuplot drew {} of {} charts", elements.size(), charts.size());
}

std::string draw_picture(std::span<const Chart> charts, PictureFormat format) {
  const bool is_png = format == PictureFormat::png;
  GnuplotScript script;
  script.add_picture(charts, is_png ? GnuplotScript::Terminal::png : GnuplotScript::Terminal::svg);
  GnuplotRun run(std::move(script));
  return is_png ? run.pictures() : join(run.svg_elements(), "");
}

}  // namespace kb
