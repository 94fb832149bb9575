#include "analysis/report/gnuplot_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace kb {
namespace {

constexpr int kCharacterWidth = 7;
constexpr int kLineHeight = 18;
constexpr size_t kMostLegendEntries = 14;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

int length_of(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, starts_character));
}

// Labels that differ do so mostly at their ends, so the middle gives way.
std::string shortened(const std::string& text, int pixels) {
  const int room = pixels / kCharacterWidth;
  const int length = length_of(text);
  if (length <= room) return text;
  std::string kept;
  int position = 0;
  for (const char byte : text) {
    position += starts_character(byte);
    if (position <= room / 3 || position > length - (room - room / 3 - 1)) kept += byte;
    if (position == room / 3 + 1 && starts_character(byte)) kept += "…";
  }
  return kept;
}

// gnuplot runs what stands in backquotes and expands @macros, so all but letters and digits
// travel as octal escapes, which it reads only after that.
std::string gnuplot_string(std::string_view text) {
  std::string quoted = "\"";
  char previous = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (previous == '&' && c == '#') quoted += "\u200B";  // Else its SVG would hold an entity.
    if (byte < ' ' || byte >= 0x80 || std::isalnum(byte) != 0) {
      quoted += byte < ' ' ? ' ' : c;
    } else {
      quoted += fmt::format("\\{:04o}", byte);
    }
    previous = c;
  }
  return quoted + '"';
}

// Where the parts of a chart lie, in pixels from its top left corner.
struct Frame {
  int left, right, top, bottom;
  int legend_top, legend_rows, legend_columns;
  int height;

  explicit Frame(const Chart& chart) {
    int widest_tick = 4;
    for (const Axis::Tick& tick : chart.y.ticks) {
      widest_tick = std::max(widest_tick, length_of(tick.text));
    }
    left = std::min(chart.width / 2,
                    widest_tick * kCharacterWidth + (chart.y.title.empty() ? 16 : 40));
    right = chart.width - 18;
    top = chart.title.empty() ? 10 : 32;
    bottom = top + chart.plot_height;
    legend_top = bottom + (chart.x.title.empty() ? 28 : 54);
    int entries = 0;
    int widest_entry = 0;
    for (const Layer& layer : chart.layers) {
      entries += !layer.legend.empty();
      widest_entry = std::max(widest_entry, length_of(layer.legend));
    }
    entries = std::min<int>(entries, kMostLegendEntries + 1);
    legend_columns = std::clamp((right - left) / (widest_entry * kCharacterWidth + 50), 1, 4);
    legend_rows = (entries + legend_columns - 1) / legend_columns;
    height = legend_top + legend_rows * kLineHeight + (entries > 0 ? 8 : 0);
  }
};

std::string pen_options(const Layer& layer, double point_scale) {
  // gnuplot's filled point types in the order of Pen::Shape, and sizes that look alike.
  constexpr std::pair<int, double> kPoints[] = {{7, 1},     {9, 1.05}, {5, 0.85}, {13, 0.9},
                                                {11, 1.05}, {15, 0.9}, {2, 0.9}};
  const Pen& pen = layer.pen;
  const auto transparency = static_cast<int>(std::lround(255 * (1 - pen.opacity)));
  const std::string colour = fmt::format("rgb '#{:02X}{:06X}'", transparency, pen.colour);
  const auto [type, scale] = kPoints[static_cast<int>(pen.shape)];
  using enum Layer::Style;
  if (layer.style == points) {
    return fmt::format("pt {} ps {:.2f} lc {}", type, pen.size * scale * point_scale, colour);
  }
  if (layer.style == band) {
    return fmt::format("fs transparent solid {} noborder fc rgb '#{:06X}'", pen.opacity,
                       pen.colour);
  }
  return fmt::format("lw {} dt {} lc {}", pen.size, layer.style == dashed_line ? "(5,4)" : "solid",
                     colour);
}

class ChartWriter {
 public:
  struct Place {
    double x, y, canvas_width, canvas_height, point_scale;
  };
  ChartWriter(GnuplotScript& script, const Chart& chart, const Place& place)
      : script_(script), chart_(chart), frame_(chart), place_(place) {}

  void write() {
    std::string& text = script_.text;
    text += fmt::format(
        "unset label\nset lmargin at screen {}\nset rmargin at screen {}\n"
        "set tmargin at screen {}\nset bmargin at screen {}\n",
        across(frame_.left), across(frame_.right), down(frame_.top), down(frame_.bottom));
    write_axis('x', chart_.x);
    write_axis('y', chart_.y);
    const int title_width = (length_of(chart_.title) + 3) * (kCharacterWidth + 1);
    label(chart_.title, frame_.left, 16, "left font 'Arial Bold,14'");
    label(shortened(chart_.subtitle, frame_.right - frame_.left - title_width), frame_.right, 16,
          "right");
    label(chart_.x.title, (frame_.left + frame_.right) / 2, frame_.bottom + 38, "center");
    label(chart_.y.title, 14, (frame_.top + frame_.bottom) / 2, "center rotate by 90");
    text +=
        fmt::format("set key at screen {},{} left top Left reverse samplen 2 vertical maxrows {}\n",
                    across(frame_.left), down(frame_.legend_top), std::max(1, frame_.legend_rows));

    text += "plot NaN notitle";
    for (const Layer& layer : chart_.layers) {
      if (!layer.marks.empty()) text += ", '-' " + plot_options(layer) + " notitle";
    }
    write_legend();
    text += '\n';
    for (const Layer& layer : chart_.layers) {
      if (!layer.marks.empty()) write_marks(layer);
    }
  }

 private:
  double across(int x) const { return (place_.x + x) / place_.canvas_width; }
  double down(int y) const { return 1 - (place_.y + y) / place_.canvas_height; }

  void label(const std::string& words, int x, int y, std::string_view options) {
    if (words.empty()) return;
    script_.text += fmt::format("set label {} at screen {},{} {} tc rgb '#{:06X}'\n",
                                gnuplot_string(words), across(x), down(y), options, kInk);
  }

  void write_axis(char name, const Axis& axis) {
    std::string ticks;
    for (const auto& [at, words] : axis.ticks) {
      std::string format;  // gnuplot takes a tick's text for a printf format.
      for (const char c : shortened(words, chart_.width / 2 - 16)) {
        format.append(c == '%' ? 2 : 1, c);
      }
      ticks += fmt::format("{}{} {:e}", ticks.empty() ? "" : ",", gnuplot_string(format), at);
    }
    script_.text += fmt::format(
        "unset logscale {0}\nset {0}range [{1:e}:{2:e}]\n{3}\n"
        "set {0}tics nomirror scale 0 tc rgb '#57606A' ({4})\n",
        name, axis.low, axis.high, axis.is_log ? fmt::format("set logscale {}", name) : "", ticks);
  }

  std::string plot_options(const Layer& layer) const {
    // In the order of Layer::Style.
    constexpr std::string_view kStyles[] = {
        "using 1:2:(sprintf('%d',$3)) with labels hypertext point",
        "using 1:2 with lines",
        "using 1:2 with lines",
        "using 1:2:3 with filledcurves",
        "using 2:1:($3-$2):(0) with vectors nohead",
        "using 1:2:(0):($3-$2) with vectors nohead"};
    return fmt::format("{} {}", kStyles[static_cast<int>(layer.style)],
                       pen_options(layer, place_.point_scale));
  }

  void write_legend() {
    size_t entries = 0;
    for (const Layer& layer : chart_.layers) {
      if (layer.legend.empty() || ++entries > kMostLegendEntries) continue;
      Layer sample{layer.style, layer.pen};
      const bool is_points = layer.style == Layer::Style::points;
      if (is_points) sample.pen.size = sample.pen.opacity = 1;
      script_.text +=
          fmt::format(", keyentry with {} {} title {}", is_points ? "points" : "lines",
                      pen_options(sample, place_.point_scale),
                      gnuplot_string(shortened(layer.legend, frame_.right - frame_.left - 50)));
    }
    if (entries <= kMostLegendEntries) return;
    script_.text += fmt::format(", keyentry with points ps 0 title 'and {} more'",
                                entries - kMostLegendEntries);
  }

  void write_marks(const Layer& layer) {
    using enum Layer::Style;
    const auto to = std::back_inserter(script_.text);
    for (const Mark& mark : layer.marks) {
      if (std::isnan(mark.y)) {
        script_.text += '\n';
      } else if (layer.style == points) {
        fmt::format_to(to, "{} {} {}\n", mark.x, mark.y, script_.tips.size());
        script_.tips.push_back(&mark.tip);
      } else if (layer.style == line || layer.style == dashed_line) {
        fmt::format_to(to, "{} {}\n", static_cast<float>(mark.x), static_cast<float>(mark.y));
      } else {
        fmt::format_to(to, "{} {} {}\n",
                       static_cast<float>(layer.style == x_intervals ? mark.y : mark.x),
                       static_cast<float>(mark.low), static_cast<float>(mark.high));
      }
    }
    script_.text += "e\n";
  }

  GnuplotScript& script_;
  const Chart& chart_;
  Frame frame_;
  Place place_;
};

}  // namespace

void GnuplotScript::add_picture(std::span<const Chart> charts, Terminal terminal) {
  const int count = static_cast<int>(charts.size());
  const int columns = count <= 2 ? count : count <= 6 ? 2 : 4;
  std::vector<int> row_tops = {0};
  for (int i = 0; i < count; ++i) {
    if (i % columns == 0) row_tops.push_back(0);
    row_tops.back() = std::max(row_tops.back(), row_tops[i / columns] + Frame(charts[i]).height);
  }
  const int width = columns * charts[0].width;
  const int height = row_tops.back();
  text += "set encoding utf8\n";
  if (terminal == Terminal::png) {  // Twice the pixels, for dense screens.
    text += fmt::format(
        "set terminal pngcairo size {},{} font 'Arial,12' fontscale 1.5 linewidth 2 "
        "dashlength 2 noenhanced background 'white'\n",
        2 * width, 2 * height);
  } else {
    text += fmt::format(
        "set terminal svg size {},{} {} font 'Arial,12' rounded noenhanced background 'white'\n",
        width, height, terminal == Terminal::svg ? "fixed" : "dynamic");
  }
  text +=
      "set multiplot\nset border 3 back lc rgb '#8C959F'\nset clip two\n"
      "set grid back lt 1 lw 1 lc rgb '#E6E9EC'\n";
  for (int i = 0; i < count; ++i) {
    const ChartWriter::Place place{1.0 * (i % columns) * charts[0].width,
                                   1.0 * row_tops[i / columns], 1.0 * width, 1.0 * height,
                                   terminal == Terminal::png ? 2.6 : 1.0};
    ChartWriter(*this, charts[i], place).write();
  }
  text += "unset multiplot\n";
}

}  // namespace kb
