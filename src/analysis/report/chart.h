#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A chart as plain data: what to draw, apart from how. Lengths are in pixels.
namespace kb {

struct Axis {
  struct Tick {
    double at;
    std::string text;
  };
  std::string title;
  double low = 0;
  double high = 1;
  bool is_log = false;
  std::vector<Tick> ticks;

  double share(double value) const;  // 0 at `low`, 1 at `high`.
};

// Both cover `low` to `high`, with at most about `most_ticks` round ticks.
Axis linear_axis(std::string title, double low, double high, int most_ticks);
Axis log_axis(std::string title, double low, double high, int most_ticks);

// The least and greatest of some values.
struct Extent {
  double low = 1e300;
  double high = -1e300;

  void add(double value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  bool empty() const { return low > high; }
};

struct Pen {
  enum class Shape { circle, triangle, square, diamond, down_triangle, pentagon, cross };
  uint32_t colour = 0;  // 0xRRGGBB
  Shape shape = Shape::circle;
  double size = 1;  // Of a point, or the width of a line.
  double opacity = 1;
};

// Okabe and Ito's colours, which stay apart under colour blindness.
inline constexpr uint32_t kBlue = 0x0072B2;
inline constexpr uint32_t kVermilion = 0xD55E00;
inline constexpr uint32_t kInk = 0x30363D;
inline constexpr size_t kSeriesColours = 7;

// Each series has a shape as well as a colour. Points shrink and fade as they get many.
Pen series_pen(size_t series, size_t points);

struct Mark {
  double x = 0;
  double y = 0;  // NaN breaks a line or a band.
  double low = 0;
  double high = 0;
  std::string tip;  // Shown when the pointer rests on a point.
};

struct Layer {
  enum class Style { points, line, dashed_line, band, x_intervals, y_intervals };
  Style style;
  Pen pen;
  std::vector<Mark> marks;
  std::string legend;  // Empty for no entry.
};

// More points than this make a page slow, and show no more.
inline constexpr size_t kMostPoints = 1300;

struct Chart {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Layer> layers;
  int width = 580;
  int plot_height = 280;
};

std::string round_number(double value);  // To three digits, without an exponent: "0.0123", "4567".

}  // namespace kb
