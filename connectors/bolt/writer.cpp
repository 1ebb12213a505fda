#include "writer.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "graft/error.hpp"
#include "tags.hpp"

namespace graft::bolt {
namespace {

constexpr int64_t nanos_per_second = 1'000'000'000;

// One bit of a sketch for each name. Names are compared only where two bits meet, which is rare.
bool may_repeat_a_name(std::span<const Member> members) {
  constexpr size_t most_sketched = 256;
  if (members.size() < 2) return false;
  if (members.size() > most_sketched) return true;
  std::array<uint64_t, 32> seen{};
  for (size_t index = 0; index < members.size(); ++index) {
    const std::string_view name = view(members[index].name);
    size_t hash = name.size();
    for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
    uint64_t& word = seen[hash / 64 % seen.size()];
    const uint64_t bit = uint64_t{1} << (hash % 64);
    if ((word & bit) != 0 && find(members.first(index), name) != nullptr) return true;
    word |= bit;
  }
  return false;
}

}  // namespace

void Writer::grow(size_t count) {
  capacity_ = std::max({size_ + count, capacity_ * 2, size_t{256}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
}

void Writer::members(std::span<const Member> members) {
  std::unordered_map<std::string_view, const Member*> last;
  if (may_repeat_a_name(members)) {
    for (const Member& each : members) last[view(each.name)] = &each;
  }
  map(last.empty() ? members.size() : last.size());
  for (const Member& each : members) {
    if (!last.empty() && last[view(each.name)] != &each) continue;
    string(view(each.name));
    value(each.value);
  }
}

void Writer::date_time(const graft_moment& moment) {
  const bool zoned = moment.zone.size != 0;
  if (dialect_ == Dialect::utc) {
    structure(zoned ? tag::zoned_date_time : tag::date_time, 3);
    integer(moment.seconds);
  } else {
    structure(zoned ? tag::legacy_zoned_date_time : tag::legacy_date_time, 3);
    integer(moment.seconds + moment.offset_seconds);
  }
  integer(moment.nanos);
  if (zoned) return string(view(moment.zone));
  integer(moment.offset_seconds);
}

void Writer::value(const Value& value) {
  switch (value.kind) {
    case GRAFT_NULL:
      return null();
    case GRAFT_BOOL:
      return boolean(value.as.integer != 0);
    case GRAFT_INT:
      return integer(value.as.integer);
    case GRAFT_FLOAT:
      return real(value.as.real);
    case GRAFT_STRING:
      return string(view(value));
    case GRAFT_BYTES:
      return binary(view(value));
    case GRAFT_LIST:
      list(value.size);
      for (const Value& item : items(value)) this->value(item);
      return;
    case GRAFT_MAP:
      return members(graft::members(value));
    case GRAFT_DATE:
    case GRAFT_LOCAL_TIME:
      structure(value.kind == GRAFT_DATE ? tag::date : tag::local_time, 1);
      return integer(value.as.integer);
    case GRAFT_TIME:
      structure(tag::time, 2);
      integer(value.as.moment->seconds * nanos_per_second + value.as.moment->nanos);
      return integer(value.as.moment->offset_seconds);
    case GRAFT_LOCAL_DATE_TIME:
      structure(tag::local_date_time, 2);
      integer(value.as.moment->seconds);
      return integer(value.as.moment->nanos);
    case GRAFT_DATE_TIME:
      return date_time(*value.as.moment);
    case GRAFT_DURATION: {
      const graft_duration& span = *value.as.duration;
      structure(tag::duration, 4);
      for (const int64_t part : {span.months, span.days, span.seconds, span.nanos}) integer(part);
      return;
    }
    case GRAFT_POINT: {
      const graft_point& point = *value.as.point;
      const bool flat = point.dimensions == 2;
      structure(flat ? tag::point_2d : tag::point_3d, flat ? 3 : 4);
      integer(point.srid);
      real(point.x);
      real(point.y);
      if (!flat) real(point.z);
      return;
    }
    default:
      throw bad_record("Bolt cannot carry " + std::string(kind_name(value)));
  }
}

}  // namespace graft::bolt
