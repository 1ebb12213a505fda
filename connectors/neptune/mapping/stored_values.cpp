#include "stored_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <compare>
#include <ranges>

#include "connectors/graph/name_sets.hpp"
#include "graft/error.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/java_text.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neptune {
namespace {

constexpr size_t largest_value = 55'000'000;

// The years 1 to 9999, which every client can read.
constexpr int64_t first_date_second = -62'135'596'800;
constexpr int64_t last_date_second = 253'402'300'799;

Value as_text(const Value& value, Arena arena, Losses& losses) {
  ++losses[type_of_text];
  std::string content;
  if (value.kind == GRAFT_BYTES) {
    append_base64(content, view(value));
  } else {
    content = value.kind == GRAFT_LIST || value.kind == GRAFT_POINT ? to_json(value) : temporal_text(value);
  }
  return make_string(arena.copy(std::string_view(content)));
}

Value as_date(const Value& value, Arena arena, Losses& losses) {
  const graft_moment moment =
      value.kind == GRAFT_DATE
          ? graft_moment{std::clamp<int64_t>(value.as.integer, INT32_MIN, INT32_MAX) * seconds_per_day}
          : *value.as.moment;
  if (moment.seconds < first_date_second || moment.seconds > last_date_second) return as_text(value, arena, losses);
  if (moment.nanos % nanos_per_milli != 0) ++losses[submilliseconds];
  if (moment.offset_seconds != 0 || moment.zone.size != 0) ++losses[time_zone];
  return moment_from_millis(GRAFT_DATE_TIME, moment.seconds * 1000 + moment.nanos / nanos_per_milli, arena);
}

Value single_value(const Value& value, ValueRule rule, Arena arena, Losses& losses) {
  if (value.kind <= GRAFT_STRING) return value;
  const bool is_date = value.kind == GRAFT_DATE || value.kind == GRAFT_LOCAL_DATE_TIME || value.kind == GRAFT_DATE_TIME;
  return is_date && rule.has_dates ? as_date(value, arena, losses) : as_text(value, arena, losses);
}

std::strong_ordering order_of(const Value& left, const Value& right) {
  if (left.kind != right.kind) return left.kind <=> right.kind;
  switch (left.kind) {
    case GRAFT_BOOL:
    case GRAFT_INT:
      return left.as.integer <=> right.as.integer;
    case GRAFT_FLOAT:
      return std::strong_order(left.as.real, right.as.real);
    case GRAFT_STRING:
      return view(left) <=> view(right);
    case GRAFT_DATE_TIME:
      return std::pair(left.as.moment->seconds, left.as.moment->nanos) <=>
             std::pair(right.as.moment->seconds, right.as.moment->nanos);
    default:
      return to_json(left) <=> to_json(right);
  }
}

std::string_view fault_of(std::string_view content) {
  if (content.size() > largest_value) return "is longer than 55 MB";
  return content.contains('\0') ? "holds the character U+0000" : "";
}

void check_name(std::string_view name, std::string_view what) {
  check_text(name, what);
  if (name.starts_with('~')) throw bad_record(fmt::format("{} starts with ~, which is reserved: {:.100}", what, name));
}

// The temporal, or the float with an exponent, that a text spells. Otherwise the text.
Value spelt_value(const Value& given, Arena arena) {
  const std::string_view content = view(given);
  if (content.find_first_of("0123456789+-P") != 0) return given;
  for (uint32_t kind = GRAFT_DATE; kind <= GRAFT_DURATION; ++kind) {
    if (const auto temporal = parse_temporal(kind, content, arena)) return *temporal;
  }
  double number = 0;
  const auto [end, error] = std::from_chars(content.begin(), content.end(), number);
  const bool is_javas = content.contains('.') && content.contains('E');
  return is_javas && error == std::errc() && end == content.end() ? make_float(number) : given;
}

}  // namespace

Value as_set(std::span<Value> values) {
  std::ranges::sort(values, [](const Value& left, const Value& right) { return order_of(left, right) < 0; });
  const auto repeats =
      std::ranges::unique(values, [](const Value& left, const Value& right) { return order_of(left, right) == 0; });
  values = values.first(values.size() - repeats.size());
  if (values.size() > 1) return make_list(values);
  return values.empty() ? null_value : values[0];
}

Value as_loaded(const Value& stored, ValueRule rule, Arena arena) {
  if (is_null(stored)) return stored;
  if (stored.kind == GRAFT_LIST) {
    const auto all = arena.copy(items(stored));
    for (Value& item : all) item = as_loaded(item, rule, arena);
    return as_set(all);
  }
  Losses uncounted{};
  std::string content;
  append_unquoted(
      content, single_value(stored.kind == GRAFT_STRING ? spelt_value(stored, arena) : stored, rule, arena, uncounted));
  return make_string(arena.copy(std::string_view(content)));
}

Value stored_value(const Member& property, uint8_t entity, ValueRule rule, Arena arena, Losses& losses) {
  check_name(view(property.name), "a property's name");
  const auto stored = [&](const Value& given) {
    const Value value = single_value(given, rule, arena, losses);
    const std::string_view fault = value.kind == GRAFT_STRING ? fault_of(view(value)) : "";
    if (fault.empty()) return value;
    throw bad_record(fmt::format("the property '{}' cannot be stored: it {}", view(property.name), fault));
  };
  if (property.value.kind != GRAFT_LIST || entity != GRAFT_NODE || !rule.has_sets) return stored(property.value);

  const auto all = arena.copy(items(property.value));
  std::ranges::transform(all, all.begin(), stored);
  const Value set = as_set(all);
  if (all.empty()) ++losses[empty_list];
  if (set.kind == GRAFT_LIST) ++losses[list_order];
  if (all.size() > std::max<size_t>(items(set).size(), 1)) ++losses[list_duplicates];
  return set;
}

std::span<const Member> stored_properties(std::span<const Member> properties, uint8_t entity, ValueRule rule,
                                          Arena arena, Losses& losses) {
  const auto stored = arena.copy(properties);
  for (Member& each : stored) each.value = stored_value(each, entity, rule, arena, losses);
  return stored;
}

void check_text(std::string_view content, std::string_view what) {
  if (const std::string_view fault = fault_of(content); !fault.empty()) {
    throw bad_record(fmt::format("{} {}", what, fault));
  }
}

void check_label(std::string_view label, uint8_t entity) {
  check_name(label, "a label or type");
  if (label.contains(label_separator) || (entity == GRAFT_NODE && (label.starts_with(':') || label.ends_with(':')))) {
    throw bad_record(fmt::format("the label {:.100} cannot be stored, because :: separates labels", label));
  }
}

std::string joined_labels(const graph::NameSet& labels) {
  if (labels.size() > 1) return fmt::format("{}", fmt::join(labels, label_separator));
  return std::string(labels.empty() ? no_label : labels[0]);
}

graph::NameSet split_labels(std::string_view joined) {
  graph::NameSet labels;
  for (const auto label : std::views::split(joined, label_separator)) labels.emplace_back(label);
  return labels.size() > 1 ? graph::name_set(labels) : labels;
}

}  // namespace graft::neptune
