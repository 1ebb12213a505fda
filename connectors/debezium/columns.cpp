#include "columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <charconv>

#include "plugins/support/base64.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::debezium {

struct Encoding {
  std::string_view name;
  uint32_t kind;
  int64_t per_second;  // 0 for what is not a count of time
};

namespace {

constexpr auto encodings = std::to_array<Encoding>({
    {"Date", GRAFT_DATE, 1},
    {"Time", GRAFT_LOCAL_TIME, 1000},
    {"MicroTime", GRAFT_LOCAL_TIME, 1'000'000},
    {"NanoTime", GRAFT_LOCAL_TIME, nanos_per_second},
    {"Timestamp", GRAFT_LOCAL_DATE_TIME, 1000},
    {"MicroTimestamp", GRAFT_LOCAL_DATE_TIME, 1'000'000},
    {"NanoTimestamp", GRAFT_LOCAL_DATE_TIME, nanos_per_second},
    {"MicroDuration", GRAFT_DURATION, 1'000'000},
    {"NanoDuration", GRAFT_DURATION, nanos_per_second},
    {"ZonedTimestamp", GRAFT_DATE_TIME, 0},
    {"ZonedTime", GRAFT_TIME, 0},
    {"Interval", GRAFT_DURATION, 0},
    {"IsoDate", GRAFT_DATE, 0},
    {"IsoTime", GRAFT_LOCAL_TIME, 0},
    {"IsoTimestamp", GRAFT_LOCAL_DATE_TIME, 0},
    {"Decimal", GRAFT_DECIMAL, 0},
    {"Bytes", GRAFT_BYTES, 0},
});

Error unreadable(const Value& value, const Encoding& encoding) {
  return bad_record(fmt::format("it holds {} that is no {}", kind_name(value), encoding.name));
}

// MySQL's TIME may be negative or days long, and PostgreSQL's may be 24:00. Those are durations.
Value from_count(int64_t count, const Encoding& encoding, Arena arena) {
  if (encoding.kind == GRAFT_DATE) return make_integral(GRAFT_DATE, count);
  const int64_t seconds = floor_divide(count, encoding.per_second);
  const int64_t nanos = floor_remainder(count, encoding.per_second) * (nanos_per_second / encoding.per_second);
  if (encoding.kind == GRAFT_LOCAL_DATE_TIME) {
    return make_moment(encoding.kind, arena.make(graft_moment{seconds, static_cast<int32_t>(nanos)}));
  }
  if (encoding.kind == GRAFT_LOCAL_TIME && seconds >= 0 && seconds < seconds_per_day) {
    return make_integral(encoding.kind, seconds * nanos_per_second + nanos);
  }
  return make_duration(arena.make(graft_duration{0, 0, seconds, nanos}));
}

Value from_iso(const Value& value, const Encoding& encoding, Arena arena) {
  std::string_view iso = view(value);
  if (iso.ends_with("infinity")) return value;
  if (encoding.name.starts_with("Iso") && iso.ends_with('Z')) iso.remove_suffix(1);
  if (const auto parsed = parse_temporal(encoding.kind, iso, arena)) return *parsed;
  throw unreadable(value, encoding);
}

std::optional<std::string_view> bytes_of(const Value& value, Arena arena) {
  if (value.kind == GRAFT_BYTES) return view(value);
  return value.kind == GRAFT_STRING ? decode_base64(view(value), arena) : std::nullopt;
}

// As Java's UUID.nameUUIDFromBytes.
std::string name_based_uuid(std::string_view name) {
  std::array<unsigned char, 16> digest{};
  EVP_Digest(name.data(), name.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  digest[6] = (digest[6] & 0x0FU) | 0x30U;
  digest[8] = (digest[8] & 0x3FU) | 0x80U;
  std::string uuid = fmt::format("{:02x}", fmt::join(digest, ""));
  for (const size_t place : {8, 13, 18, 23}) uuid.insert(place, 1, '-');
  return uuid;
}

Value as_json_text(const Value& value, Arena arena) { return make_string(arena.copy(to_json(value))); }

}  // namespace

std::optional<ColumnType> ColumnType::named(std::string_view name) {
  const std::string_view bare = name.substr(0, name.find('('));
  const auto* found = std::ranges::find(encodings, bare, &Encoding::name);
  if (found == encodings.end()) return std::nullopt;
  ColumnType type{found};
  if (found->kind != GRAFT_DECIMAL) return name == bare ? std::optional(type) : std::nullopt;
  if (name != bare) std::from_chars(name.begin() + bare.size() + 1, name.end(), type.scale);
  return name == fmt::format("Decimal({})", type.scale) ? std::optional(type) : std::nullopt;
}

ColumnType ColumnType::of(const Value& value) {
  constexpr std::string_view prefix = "io.debezium.time.";
  const std::string_view name = schema_name(value);
  return name.starts_with(prefix) ? named(name.substr(prefix.size())).value_or(ColumnType{}) : ColumnType{};
}

Options ColumnReader::options_after(Options own) {
  own.push_back(Option::text("unavailable.value.placeholder", "Debezium's option of that name.")
                    .fallback("__debezium_unavailable_value"));
  return neo4j::ValueReader::options_after(std::move(own));
}

ColumnReader::ColumnReader(const Settings& settings)
    : reader_(settings), placeholder_(settings.text("unavailable.value.placeholder")) {
  if (placeholder_.empty() || placeholder_.starts_with("hex:")) {
    settings.complain("unavailable.value.placeholder", "must be text that no column holds");
  }
  const Value itself = make_string(placeholder_);
  placeholder_texts_ = {std::string(placeholder_), fmt::format("{:02x}", fmt::join(placeholder_, "")),
                        name_based_uuid(placeholder_), to_json(make_map(std::array{member(placeholder_, itself)}))};
  append_base64(placeholder_texts_.emplace_back(), placeholder_);
}

Value ColumnReader::parsed(const Value& part, Arena arena) const {
  return part.kind == GRAFT_STRING || part.kind == GRAFT_BYTES ? reader_.key(part, arena) : part;
}

bool ColumnReader::is_placeholder(const Value& value, ColumnType declared, Arena arena) const {
  if (value.kind == GRAFT_STRING || value.kind == GRAFT_BYTES) {
    return value.size >= placeholder_.size() && std::ranges::contains(placeholder_texts_, view(value));
  }
  if (value.kind == GRAFT_MAP) return value.size == 1 && view(members(value)[0].name) == placeholder_;
  if (value.kind != GRAFT_LIST) return false;
  if (value.size == 1 && is_placeholder(items(value)[0], declared, arena)) return true;
  // An array of numbers has one for each byte.
  return std::ranges::equal(items(value), placeholder_, [&](const Value& item, char byte) {
    return as_float(item.kind == GRAFT_INT ? item : read(item, declared, arena)) == byte;
  });
}

Value ColumnReader::decimal(std::string_view bytes, int64_t scale, Arena arena) const {
  return reader_.key(make_decimal(arena.copy(decimal_from_bytes(bytes, scale))), arena);
}

Value ColumnReader::read(const Value& value, ColumnType declared, Arena arena) const {
  if (value.kind == GRAFT_LIST) return read_list(value, declared, arena);
  if (value.kind == GRAFT_MAP || value.kind == GRAFT_PAIRS) return read_map(value, arena);
  if (value.kind == GRAFT_DECIMAL) return reader_.key(value, arena);
  const ColumnType type = schema_name(value).empty() ? declared : ColumnType::of(value);
  if (type.encoding == nullptr || is_null(value) || value.kind >= GRAFT_DATE) return value;

  const Encoding& encoding = *type.encoding;
  if (encoding.kind == GRAFT_DECIMAL || encoding.kind == GRAFT_BYTES) {
    if (encoding.kind == GRAFT_DECIMAL && (value.kind == GRAFT_INT || value.kind == GRAFT_FLOAT)) return value;
    const auto bytes = bytes_of(value, arena);
    if (!bytes) throw unreadable(value, encoding);
    return encoding.kind == GRAFT_BYTES ? make_bytes(*bytes) : decimal(*bytes, type.scale, arena);
  }
  if (value.kind != (encoding.per_second > 0 ? GRAFT_INT : GRAFT_STRING)) throw unreadable(value, encoding);
  return encoding.per_second > 0 ? from_count(value.as.integer, encoding, arena) : from_iso(value, encoding, arena);
}

// What no property can be is stored as JSON.
Value ColumnReader::read_list(const Value& list, ColumnType declared, Arena arena) const {
  const auto all = arena.copy(items(list));
  for (Value& item : all) item = read(item, declared, arena);
  const bool is_storable = std::ranges::all_of(all, [&](const Value& item) {
    const bool are_numbers = std::ranges::all_of(
        std::array{item.kind, all[0].kind}, [](uint32_t kind) { return kind == GRAFT_INT || kind == GRAFT_FLOAT; });
    return are_numbers ||
           (item.kind == all[0].kind && !is_null(item) && item.kind != GRAFT_LIST && item.kind != GRAFT_BYTES);
  });
  return is_storable ? make_list(all) : as_json_text(make_list(all), arena);
}

// Debezium's own structs are known by their members, so that they need no schema.
Value ColumnReader::read_map(const Value& map, Arena arena) const {
  if (const Value& scale = get(map, "scale"); map.size == 2 && scale.kind == GRAFT_INT) {
    if (const auto bytes = bytes_of(get(map, "value"), arena)) return decimal(*bytes, scale.as.integer, arena);
  }
  const auto x = as_float(get(map, "x"));
  const auto y = as_float(get(map, "y"));
  if (const Value& srid = get(map, "srid"); x && y && find(map, "wkb") != nullptr) {
    constexpr int32_t wgs_84 = 4326;
    constexpr int32_t cartesian = 7203;
    const int64_t system = srid.kind == GRAFT_INT ? srid.as.integer : 0;
    if (system == 0 || system == wgs_84)
      return make_point(arena.make(graft_point{system == 0 ? cartesian : wgs_84, 2, *x, *y}));
  }
  const Value named = reader_.key(map, arena);
  return named.kind == GRAFT_MAP ? as_json_text(named, arena) : named;
}

}  // namespace graft::debezium
