#include "rows.hpp"

#include <algorithm>
#include <bit>

namespace graft::neo4j {
namespace {

Value date_time(int64_t milliseconds, Arena arena) {
  if (milliseconds < 0) return null_value;
  const auto nanos = static_cast<int32_t>(milliseconds % 1000 * 1'000'000);
  return make_moment(GRAFT_DATE_TIME, arena.make(graft_moment{milliseconds / 1000, nanos}));
}

Value only_fields(const Value& map, std::span<const std::string> fields, Arena arena) {
  const auto kept = arena.allocate<Member>(fields.size());
  size_t count = 0;
  for (const std::string& field : fields) {
    if (const Value* found = find(map, field)) kept[count++] = member(field, *found);
  }
  return make_map(kept.first(count));
}

// Equal bytes must mean equal values, which NaN breaks wherever it may hide.
bool equals_itself(const Value& value) {
  if (value.kind == GRAFT_FLOAT || value.kind == GRAFT_POINT) return false;
  return value.kind != GRAFT_LIST && value.kind != GRAFT_MAP;
}

// The server refuses some values on arrival, such as an unknown time zone. Leaving their row out would hide that.
bool is_always_accepted(const Value& value) {
  constexpr int64_t safe_days = 365 * int64_t{999'000'000};
  switch (value.kind) {
    case GRAFT_LIST:
      return std::ranges::all_of(items(value), is_always_accepted);
    case GRAFT_MAP:
      return std::ranges::all_of(members(value), is_always_accepted, &Member::value);
    case GRAFT_DATE:
      return value.as.integer > -safe_days && value.as.integer < safe_days;
    case GRAFT_LOCAL_DATE_TIME:
    case GRAFT_DATE_TIME: {
      const graft_moment& moment = *value.as.moment;
      return moment.zone.size == 0 && moment.offset_seconds == 0 && std::abs(moment.seconds / 86'400) < safe_days;
    }
    default:
      return value.kind <= GRAFT_BYTES;
  }
}

}  // namespace

Value RowWriter::read(const Record& record, const Column& column, Arena arena) const {
  if (column.part == Part::timestamp) return date_time(record.timestamp, arena);
  const Value part = column.part == Part::value ? values_.value(record.value, arena)
                     : column.part == Part::key ? values_.key(record.key, arena)
                                                : values_.headers(record.headers, arena);
  return column.is_whole || part.kind != GRAFT_MAP ? part : only_fields(part, column.fields, arena);
}

// Notes the row's keys if they are new.
bool RowWriter::is_repeat(std::span<const FieldPath> paths, std::span<const Value> row) {
  const size_t start = keys_.size();
  keys_.null();  // so that no key is empty
  for (const FieldPath& path : paths) {
    const Value* value = &row[path.column];
    for (const std::string& name : path.names) {
      if (value->kind != GRAFT_MAP) return false;
      value = &get(*value, name);
    }
    if (!equals_itself(*value)) return false;
    keys_.value(*value);
  }
  if (keys_.size() > UINT32_MAX) return false;
  const std::string_view key = keys_.bytes().substr(start);
  for (size_t probe = std::hash<std::string_view>{}(key);; ++probe) {
    Slot& slot = slots_[probe & (slots_.size() - 1)];
    if (slot.size == 0) {
      slot = {static_cast<uint32_t>(start), static_cast<uint32_t>(key.size())};
      return false;
    }
    if (keys_.bytes().substr(slot.start, slot.size) == key) {
      keys_.truncate(start);
      return std::ranges::all_of(row, is_always_accepted);
    }
  }
}

RowCounts RowWriter::write(Call call, const Template& cypher, const Batch& batch, size_t first, size_t count,
                           bolt::Writer& out) {
  const auto columns = cypher.columns();
  const auto& paths = cypher.merge_keys();
  const bool reads_key = std::ranges::any_of(columns, [](const Column& each) { return each.part == Part::key; });
  const bool runs_tombstones = tombstones_ == Tombstones::run || (tombstones_ == Tombstones::automatic && reads_key);
  keys_.clear();
  slots_.assign(paths ? std::bit_ceil(2 * count) : 0, {});

  RowCounts counts;
  out.map(1);
  out.string("rows");
  const size_t rows = out.open_list();
  for (size_t index = first; index < first + count; ++index) {
    const Record& record = *items(batch)[index].record;
    if (is_null(record.value) && !runs_tombstones) {
      ++counts.tombstones;
      continue;
    }
    scratch_.reset();
    try {
      const auto row = scratch_.arena().allocate<Value>(columns.size());
      for (size_t each = 0; each < row.size(); ++each) row[each] = read(record, columns[each], scratch_.arena());
      if (paths && is_repeat(*paths, row)) {
        ++counts.repeats;
        continue;
      }
      out.value(make_list(row));
      ++counts.sent;
    } catch (const Error& error) {
      if (error.status() != GRAFT_BAD_RECORD) throw;
      call.reject(index, error);
      ++counts.rejected;
    }
  }
  out.close_list(rows, counts.sent);
  return counts;
}

}  // namespace graft::neo4j
