// TimestampConverter and TimestampRouter.
#include <fmt/format.h>

#include "casting.hpp"
#include "date_pattern.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"
#include "reshaper.hpp"

namespace graft::transforms {
namespace {

std::optional<DatePattern> read_pattern(const Settings& settings, std::string_view key) {
  try {
    return DatePattern(settings.text(key));
  } catch (const std::invalid_argument& error) {
    settings.complain(key, error.what());
    return std::nullopt;
  }
}

class TimestampConverter : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.TimestampConverter";
  static constexpr const char* doc = "Converts a time between text, a Unix time, and Date, Time and Timestamp.";

  static Options options() {
    return {Option::text("field", "The field; without one, the whole key or value."),
            Option::text("target.type", "What it becomes.").choices("string,unix,Date,Time,Timestamp").required(),
            Option::text("format", "The SimpleDateFormat pattern by which text is read and written."),
            Option::text("unix.precision", "The unit of a Unix time.")
                .choices("nanoseconds,microseconds,milliseconds,seconds")
                .fallback("milliseconds"),
            syntax_option,
            null_option};
  }

  explicit TimestampConverter(const Setup& setup) : Transform(setup), required_(target_schema(setup)) {
    optional_ = required_;
    optional_.optional = 1;
    const std::string_view unit = setup.text("unix.precision");
    units_per_milli_ = unit == "nanoseconds" ? 1'000'000 : unit == "microseconds" ? 1000 : 1;
    millis_per_unit_ = unit == "seconds" ? 1000 : 1;
    if (!setup.text("format").empty()) {
      pattern_ = read_pattern(setup, "format");
    } else if (required_.type == GRAFT_SCHEMA_STRING) {
      setup.complain("format", "is needed for target.type=string.");
    }
    if (setup.text("field").empty()) return;
    reshaper_.emplace(setup, Reshaper::Struct::keeps_its_default);
    reshaper_->change(
        setup, FieldPath(setup, "field", setup.text("field")),
        {[this](const Schema* old, Arena) { return schema_for(old); },
         [this](const Value& old, const Schema*, const Context& context) { return converted(old, context.arena); }});
  }

 private:
  static Schema target_schema(const Settings& settings) {
    const std::string_view target = settings.text("target.type");
    if (target == "string") return {GRAFT_SCHEMA_STRING};
    if (target == "Date") return date_schema;
    if (target == "Time") return time_schema;
    return target == "Timestamp" ? timestamp_schema : Schema{GRAFT_SCHEMA_INT64};
  }

  Value changed(const Value& value, const Context& context) override {
    if (reshaper_) return reshaper_->apply(value, context);
    return with_schema(converted(value, context.arena), value.schema != nullptr ? schema_for(value.schema) : nullptr);
  }

  const Schema* schema_for(const Schema* old) const { return old->optional != 0 ? &optional_ : &required_; }

  Value converted(const Value& value, Arena arena) {
    if (const auto millis = epoch_millis(value)) return from_millis(*millis, arena);
    const uint32_t type = value.schema != nullptr ? value.schema->type : 0;
    const bool may_be_time = type == 0 || type == GRAFT_SCHEMA_STRING || type == GRAFT_SCHEMA_INT64 ||
                             schema_name(value) == date_schema_name || schema_name(value) == time_schema_name;
    if (may_be_time && is_null(value)) return null_value;
    if (may_be_time && value.kind == GRAFT_STRING) return from_millis(parsed(view(value)), arena);
    if (may_be_time && value.kind == GRAFT_INT) {
      return from_millis(scaled(value.as.integer, millis_per_unit_, units_per_milli_), arena);
    }
    throw bad_record(fmt::format("a time must be a string, an int64, a Date, a Time or a Timestamp, and this is {}{}",
                                 kind_name(value), may_be_time ? "" : " with another schema"));
  }

  int64_t parsed(std::string_view content) {
    if (!pattern_) throw bad_record("the time is a string, so the transform needs a \"format\"");
    return pattern_->parse(content);
  }

  static int64_t scaled(int64_t number, int64_t factor, int64_t divisor) {
    int64_t product = 0;
    if (__builtin_mul_overflow(number, factor, &product))
      throw bad_record("the time is beyond 64 bits. Is \"unix.precision\" right?");
    return product / divisor;
  }

  Value from_millis(int64_t millis, Arena arena) {
    if (required_.type == GRAFT_SCHEMA_STRING) return make_string(arena.copy(pattern_->format(millis)));
    const std::string_view logical = view(required_.name);
    if (logical.empty()) return make_int(scaled(millis, units_per_milli_, millis_per_unit_));
    if (logical == timestamp_schema_name) return moment_from_millis(GRAFT_LOCAL_DATE_TIME, millis, arena);
    if (logical == time_schema_name) {
      return make_integral(GRAFT_LOCAL_TIME, floor_remainder(millis, millis_per_day) * nanos_per_milli);
    }
    const int64_t days = floor_divide(millis, millis_per_day);
    if (!std::in_range<int32_t>(days)) throw bad_record("the time is beyond the 32 bits of a Date's days");
    return make_integral(GRAFT_DATE, days);
  }

  Schema required_;
  Schema optional_{};
  int64_t units_per_milli_;
  int64_t millis_per_unit_;
  std::optional<DatePattern> pattern_;
  std::optional<Reshaper> reshaper_;
};

class TimestampRouter : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.TimestampRouter";
  static constexpr const char* doc = "Puts the record's time into the name of its topic.";

  static Options options() {
    return {Option::text("topic.format", "The new name, with ${topic} and ${timestamp} in it.")
                .fallback("${topic}-${timestamp}"),
            Option::text("timestamp.format", "The time's SimpleDateFormat pattern.").fallback("yyyyMMdd")};
  }

  explicit TimestampRouter(const Setup& setup)
      : Transform(setup), format_(setup.text("topic.format")), pattern_(read_pattern(setup, "timestamp.format")) {}

 private:
  void apply(const Context& context, Output<Record> output) override {
    Record record = context.record;
    if (record.timestamp < 0) throw bad_record("the record has no timestamp");
    name_.clear();
    for (std::string_view rest = format_; !rest.empty();) {
      const auto take = [&](std::string_view word) {
        return rest.starts_with(word) && (rest.remove_prefix(word.size()), true);
      };
      if (take("${topic}")) {
        name_ += view(record.topic);
      } else if (take("${timestamp}")) {
        name_ += pattern_->format(record.timestamp);
      } else {
        name_ += rest.front();
        rest.remove_prefix(1);
      }
    }
    record.topic = text(context.arena.copy(name_));
    output.add(record);
  }

  std::string_view format_;
  std::optional<DatePattern> pattern_;
  std::string name_;
};

}  // namespace

void add_timestamp_transforms(Catalog& catalog) {
  catalog.add_key_and_value<TimestampConverter>();
  catalog.add<TimestampRouter>();
}

}  // namespace graft::transforms
