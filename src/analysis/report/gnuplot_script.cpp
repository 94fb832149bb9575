#include "analysis/report/gnuplot_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "analysis/report/text_width.h"

namespace kb {
namespace {

constexpr int kLineHeight = 18;
constexpr int kLabelGap = 8;
constexpr int kSampleWidth = 28;  // Of a legend entry's point or line, with the space after it.
constexpr size_t kMostLegendEntries = 14;

// gnuplot runs what stands in backquotes and expands @macros, so all but letters and digits
// travel as octal escapes, which it reads only after that.
std::string gnuplot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte >= 0x80 || std::isalnum(byte) != 0) {
      quoted += byte < ' ' ? ' ' : c;
    } else {
      quoted += fmt::format("\\{:04o}", byte);
    }
  }
  return quoted + '"';
}

// Layers without marks, each with its text and the pen of its sample.
std::vector<Layer> legend_of(const Chart& chart) {
  std::vector<Layer> entries;
  for (const Layer& layer : chart.layers) {
    if (layer.legend.empty()) continue;
    Pen& pen = entries.emplace_back(Layer{layer.style, layer.pen, {}, layer.legend}).pen;
    if (layer.style == Layer::Style::points) pen.size = pen.opacity = 1;
  }
  if (entries.size() > kMostLegendEntries) {
    const std::string rest = fmt::format("and {} more", entries.size() - kMostLegendEntries);
    entries.resize(kMostLegendEntries);
    entries.push_back({Layer::Style::points, {.size = 0}, {}, rest});
  }
  return entries;
}

// Where the parts of a chart lie, in pixels from its top left corner.
struct Frame {
  int left, right, top, bottom;
  int y_tick_room;
  int legend_top, legend_rows, legend_column_width;
  int height;

  explicit Frame(const Chart& chart) {
    double widest_tick = text_width("0000");
    for (const Axis::Tick& tick : chart.y.ticks) {
      widest_tick = std::max(widest_tick, text_width(tick.text));
    }
    const int beside_ticks = chart.y.title.empty() ? 16 : 40;
    y_tick_room = std::min(chart.width / 2 - beside_ticks, static_cast<int>(widest_tick) + 1);
    left = y_tick_room + beside_ticks;
    right = chart.width - 18;
    top = chart.title.empty() ? 10 : 32;
    bottom = top + chart.plot_height;
    legend_top = bottom + (chart.x.title.empty() ? 28 : 54);
    const std::vector<Layer> legend = legend_of(chart);
    double widest_entry = 0;
    for (const Layer& entry : legend) {
      widest_entry = std::max(widest_entry, text_width(entry.legend));
    }
    legend_column_width = static_cast<int>(widest_entry) + kSampleWidth + 2 * kLabelGap;
    const int columns = std::clamp((right - left) / legend_column_width, 1, 4);
    legend_rows = (static_cast<int>(legend.size()) + columns - 1) / columns;
    height = legend_top + legend_rows * kLineHeight + (legend.empty() ? 0 : 8);
  }
};

// Without the text of ticks that would touch their neighbour or the chart's edge.
Axis spaced_x_axis(const Chart& chart, const Frame& frame) {
  Axis axis = chart.x;
  double free_from = 0;
  for (Axis::Tick& tick : axis.ticks) {
    const double centre = std::lerp(frame.left, frame.right, axis.share(tick.at));
    const double half = text_width(tick.text) / 2;
    if (centre - half < free_from || centre + half > chart.width - 1) {
      tick.text.clear();
    } else {
      free_from = centre + half + kLabelGap / 2.0;
    }
  }
  return axis;
}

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
    double x, y, canvas_width, canvas_height;
    bool is_png;
  };
  ChartWriter(GnuplotScript& script, const Chart& chart, const Place& place)
      : script_(script), chart_(chart), frame_(chart), place_(place) {}

  void write() {
    std::string& text = script_.text;
    text += fmt::format(
        "unset label\nunset arrow\nset lmargin at screen {}\nset rmargin at screen {}\n"
        "set tmargin at screen {}\nset bmargin at screen {}\n",
        across(frame_.left), across(frame_.right), down(frame_.top), down(frame_.bottom));
    write_axis('x', spaced_x_axis(chart_, frame_), chart_.width);
    write_axis('y', chart_.y, frame_.y_tick_room);
    constexpr double kTitleScale = 1.25;  // Larger, and bold.
    label(chart_.title, frame_.left, 16, "left font 'Arial Bold,14'", kTitleScale);
    const double title_room = kTitleScale * text_width(chart_.title) + 3 * kLabelGap;
    label(shortened(chart_.subtitle, frame_.right - frame_.left - title_room), frame_.right, 16,
          "right");
    label(chart_.x.title, (frame_.left + frame_.right) / 2, frame_.bottom + 38, "center");
    label(chart_.y.title, 14, (frame_.top + frame_.bottom) / 2, "center rotate by 90");
    write_legend();

    text += "plot NaN notitle";
    for (const Layer& layer : chart_.layers) {
      if (!layer.marks.empty()) text += ", '-' " + plot_options(layer) + " notitle";
    }
    text += '\n';
    for (const Layer& layer : chart_.layers) {
      if (!layer.marks.empty()) write_marks(layer);
    }
  }

 private:
  double across(int x) const { return (place_.x + x) / place_.canvas_width; }
  double down(int y) const { return 1 - (place_.y + y) / place_.canvas_height; }

  double point_scale() const { return place_.is_png ? 2.6 : 1.0; }

  std::string quoted(const std::string& words, double scale = 1) {
    if (place_.is_png || words.empty()) return gnuplot_string(words);
    script_.labels.push_back({words, scale * text_width(words)});
    return fmt::format("'{}'", script_.labels.size() - 1);
  }

  void label(const std::string& words, int x, int y, std::string_view options, double scale = 1) {
    if (words.empty()) return;
    script_.text += fmt::format("set label {} at screen {},{} {} tc rgb '#{:06X}'\n",
                                quoted(words, scale), across(x), down(y), options, kInk);
  }

  void write_axis(char name, const Axis& axis, int tick_room) {
    std::string ticks;
    for (const auto& [at, words] : axis.ticks) {
      std::string format;  // gnuplot takes a tick's text for a printf format.
      for (const char c : shortened(words, tick_room)) {
        format.append(c == '%' && place_.is_png ? 2 : 1, c);
      }
      ticks += fmt::format("{}{} {:e}", ticks.empty() ? "" : ",", quoted(format), at);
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
                       pen_options(layer, point_scale()));
  }

  // Not gnuplot's key, which would space its columns by a guess at the font.
  void write_legend() {
    int number = 0;
    for (const Layer& entry : legend_of(chart_)) {
      const int x = frame_.left + number / frame_.legend_rows * frame_.legend_column_width;
      const int y = frame_.legend_top + number % frame_.legend_rows * kLineHeight + kLineHeight / 2;
      const int end = x + kSampleWidth - kLabelGap;
      const std::string pen = pen_options(entry, point_scale());
      script_.text +=
          entry.style == Layer::Style::points
              ? fmt::format("set label '' at screen {},{} point {}\n", across((x + end) / 2),
                            down(y), pen)
              : fmt::format("set arrow from screen {0},{2} to screen {1},{2} nohead {3}\n",
                            across(x), across(end), down(y), pen);
      label(shortened(entry.legend, frame_.right - x - kSampleWidth), x + kSampleWidth, y, "left");
      ++number;
    }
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
  if (terminal == Terminal::png) {
    // Twice the pixels, for dense screens. Here text cannot be made to fit, so it is an eighth
    // smaller: even the widest stand-ins for Arial, such as DejaVu Sans, then stay in their room.
    text += fmt::format(
        "set terminal pngcairo size {},{} font 'Arial,{}' fontscale 1.31 linewidth 2 "
        "dashlength 2 noenhanced background 'white'\n",
        2 * width, 2 * height, kFontSize);
  } else {
    text += fmt::format(
        "set terminal svg size {},{} {} font 'Arial,{}' rounded noenhanced background 'white'\n",
        width, height, terminal == Terminal::svg ? "fixed" : "dynamic", kFontSize);
  }
  text +=
      "set multiplot\nset border 3 back lc rgb '#8C959F'\nset clip two\n"
      "set grid back lt 1 lw 1 lc rgb '#E6E9EC'\n";
  for (int i = 0; i < count; ++i) {
    const ChartWriter::Place place{1.0 * (i % columns) * charts[0].width,
                                   1.0 * row_tops[i / columns], 1.0 * width, 1.0 * height,
                                   terminal == Terminal::png};
    ChartWriter(*this, charts[i], place).write();
  }
  text += "unset multiplot\n";
}

}  // namespace kb
