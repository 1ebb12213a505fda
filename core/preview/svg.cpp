// Draws a graph: each connected part is laid out so that distances on the page follow those in the graph.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <complex>
#include <numbers>

#include "core/base/text.hpp"
#include "core/preview/rendering.hpp"

namespace graft::core::preview {
namespace {

using Point = std::complex<double>;

constexpr size_t most_nodes = 150;
constexpr size_t most_relationships = 400;
constexpr double radius = 36;
constexpr double edge_length = 190;
constexpr double margin = 95;
constexpr double page_width = 1000;
constexpr std::array fills{"#bfdbfe", "#fde68a", "#bbf7d0", "#fbcfe8", "#ddd6fe", "#fed7aa", "#a5f3fc", "#e5e7eb"};

std::string escaped(std::string_view content) {
  std::string out;
  for (const char letter : printable(content)) {
    out += std::string_view("<>&\"'").contains(letter) ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    // XML has no way to write these two.
    if (out.ends_with("\uFFFE") || out.ends_with("\uFFFF")) out.replace(out.size() - 3, 3, "\uFFFD");
  }
  return out;
}

std::string xy(Point point) { return fmt::format("{:.1f},{:.1f}", point.real(), point.imag()); }

std::string text_at(Point place, std::string_view style, std::string_view content) {
  return fmt::format(R"svg(<text transform="translate({})" {}>{}</text>)svg", xy(place), style, escaped(content));
}

class Drawing {
 public:
  explicit Drawing(const Graph& graph) : graph_(graph), places_(std::min(graph.nodes.size(), most_nodes)) {
    for (const GraphElement& each : graph.relationships) {
      if (std::max(each.start, each.end) < places_.size() && edges_.size() < most_relationships)
        edges_.push_back(&each);
    }
    measure_hops();
    place_parts();
  }

  Point size() const { return size_; }
  bool is_whole() const {
    return places_.size() == graph_.nodes.size() && edges_.size() == graph_.relationships.size();
  }

  std::string shapes() const {
    std::string out;
    std::map<std::pair<size_t, size_t>, std::vector<const GraphElement*>> bundles;
    for (const GraphElement* edge : edges_) bundles[std::minmax(edge->start, edge->end)].push_back(edge);
    for (const auto& [pair, bundle] : bundles) {
      for (size_t rank = 0; rank < bundle.size(); ++rank) out += edge_shape(*bundle[rank], rank, bundle.size());
    }
    std::map<std::vector<std::string_view>, size_t> colours;
    for (size_t index = 0; index < places_.size(); ++index) {
      const GraphElement& node = graph_.nodes[index];
      const Point place = places_[index];
      out += fmt::format(
          R"(<g class="node"><title>{}</title><circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="#475569"/>{}{}</g>)"
          "\n",
          escaped(shortened(graph_.node_text(node), 1000)), place.real(), place.imag(), radius,
          fills[colours.try_emplace(node.labels, colours.size()).first->second % fills.size()],
          text_at(place + Point(0, -5), R"(font-size="9")", shortened(fmt::to_string(fmt::join(node.labels, ":")), 13)),
          text_at(place + Point(0, 10), R"(font-size="11" font-weight="bold")", shortened(graph_.caption(node), 10)));
    }
    return out;
  }

 private:
  static constexpr int unconnected = 10'000;

  void measure_hops() {
    hops_.assign(places_.size(), std::vector(places_.size(), unconnected));
    for (const GraphElement* edge : edges_) hops_[edge->start][edge->end] = hops_[edge->end][edge->start] = 1;
    for (size_t via = 0; via < hops_.size(); ++via) {
      hops_[via][via] = 0;
      for (auto& row : hops_) {
        for (size_t to = 0; to < row.size(); ++to) row[to] = std::min(row[to], row[via] + hops_[via][to]);
      }
    }
  }

  // Stress majorisation from a spiral, then enlarged until no two nodes touch.
  void lay_out(const std::vector<size_t>& part) {
    for (size_t rank = 0; rank < part.size(); ++rank) {
      const auto turn = static_cast<double>(rank);
      places_[part[rank]] = std::polar(std::sqrt(turn), 2.4 * (turn - 1));
    }
    double nearest = 1;
    for (int round = 0; round < 150 && part.size() > 1; ++round) {
      nearest = 1;
      for (const size_t node : part) {
        Point sum;
        double weights = 0;
        for (const size_t other : part) {
          if (other == node) continue;
          const double wanted = hops_[node][other];
          const Point away = places_[node] - places_[other];
          const double distance = std::max(std::sqrt(std::norm(away)), 0.01);
          sum += (places_[other] + away * (wanted / distance)) / (wanted * wanted);
          weights += 1 / (wanted * wanted);
          nearest = std::min(nearest, distance);
        }
        places_[node] = sum / weights;
      }
    }
    for (const size_t node : part) places_[node] *= std::clamp(2.4 * radius / nearest, edge_length, 5 * edge_length);
  }

  // In rows, as words on a page.
  void place_parts() {
    Point pen;
    for (size_t first = 0; first < places_.size(); ++first) {
      std::vector<size_t> part;
      for (size_t node = 0; node < places_.size(); ++node) {
        if (hops_[first][node] < unconnected) part.push_back(node);
      }
      if (part.front() != first) continue;
      lay_out(part);
      Point low = places_[first];
      Point high = low;
      for (const size_t node : part) {
        low = {std::min(low.real(), places_[node].real()), std::min(low.imag(), places_[node].imag())};
        high = {std::max(high.real(), places_[node].real()), std::max(high.imag(), places_[node].imag())};
      }
      const bool has_edges =
          std::ranges::any_of(edges_, [&](auto* edge) { return hops_[first][edge->start] < unconnected; });
      const Point border = Point(1, 1) * (has_edges ? margin : radius + 14);
      const Point extent = high - low + 2.0 * border;
      if (pen.real() > 0 && pen.real() + extent.real() > page_width) pen = {0, size_.imag()};
      for (const size_t node : part) places_[node] += pen + border - low;
      size_ = {std::max(size_.real(), (pen + extent).real()), std::max(size_.imag(), (pen + extent).imag())};
      pen += extent.real();
    }
  }

  // Relationships between the same two nodes bend apart, and those of one node to itself go round it.
  std::string edge_shape(const GraphElement& edge, size_t rank, size_t count) const {
    const Point from = places_[edge.start];
    const Point to = places_[edge.end];
    const auto unit = [](Point vector) { return vector / std::max(std::abs(vector), 0.01); };
    std::array<Point, 2> handles;
    if (edge.start == edge.end) {
      const double angle = std::numbers::pi * ((2.0 * static_cast<double>(rank) / static_cast<double>(count)) - 0.5);
      handles = {from + std::polar(110.0, angle - 0.6), from + std::polar(110.0, angle + 0.6)};
    } else {
      const double offset = 40 * (static_cast<double>(rank) - (static_cast<double>(count - 1) / 2));
      const Point bend = unit(to - from) * Point(0, edge.start < edge.end ? offset : -offset);
      handles = {(2.0 * from + to) / 3.0 + bend, (from + 2.0 * to) / 3.0 + bend};
    }
    const Point start = from + unit(handles[0] - from) * radius;
    const Point end = to + unit(handles[1] - to) * (radius + 1);
    const Point middle = (start + end + 3.0 * (handles[0] + handles[1])) / 8.0;
    const std::string type = shortened(edge.labels.at(0), 16);
    return fmt::format(
        R"svg(<g class="relationship"><title>{}</title><path d="M{} C{} {} {}" fill="none" stroke="#475569" marker-end="url(#arrow)"/>{}{}</g>)svg"
        "\n",
        escaped(shortened(graph_.relationship_text(edge), 1000)), xy(start), xy(handles[0]), xy(handles[1]), xy(end),
        text_at(middle + Point(0, 3), R"(font-size="10" stroke="#fff" stroke-width="5" aria-hidden="true")", type),
        text_at(middle + Point(0, 3), R"(font-size="10")", type));
  }

  const Graph& graph_;
  std::vector<Point> places_;
  std::vector<const GraphElement*> edges_;
  std::vector<std::vector<int>> hops_;
  Point size_;
};

}  // namespace

std::string as_svg(const Outcome& outcome) {
  std::string shapes;
  std::string caption = summary(outcome);
  Point size;
  if (outcome.graph) {
    const Drawing drawing(*outcome.graph);
    shapes = drawing.shapes();
    size = drawing.size();
    if (!drawing.is_whole()) caption += "; the first are drawn";
  } else {
    caption += ": no graph to draw without a decoder";
  }
  size = {std::max(size.real(), 480.0), size.imag() + 36};
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" text-anchor="middle" fill="#0f172a">
<marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="10" markerHeight="10" orient="auto"><path d="M0,1 L10,5 L0,9z" fill="#475569"/></marker>
<rect width="100%" height="100%" fill="#fff"/>
{2}{3}
</svg>
)",
      size.real(), size.imag(), shapes, text_at({size.real() / 2, size.imag() - 14}, R"(font-size="12")", caption));
}

}  // namespace graft::core::preview
