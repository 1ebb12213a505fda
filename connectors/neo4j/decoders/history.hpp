// How a change event stands to what a copy began with: the stream's own snapshot, or an export.
#pragma once

#include "connectors/graph/hints.hpp"
#include "connectors/neo4j/values/source_order.hpp"
#include "event.hpp"
#include "graft/options.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {

// An overlapping one may publish the event's relationship a second time, or after its later changes.
enum class Snapshot : uint8_t { none, apart, overlapping };

// For a relationship's event. Only Graft's own capture takes a snapshot.
inline Snapshot snapshot_of(const Record& record, const graft_order& order) {
  if (order.sequence == 0) return Snapshot::none;
  const Value& header = get(record.headers, snapshot_header);
  if (header.kind != GRAFT_STRING && header.kind != GRAFT_BYTES) return Snapshot::apart;
  return view(header) == "none" ? Snapshot::none : Snapshot::overlapping;
}

// Times are milliseconds since 1970, and not above 0 if they are not known.
class Export {
 public:
  static constexpr Option option =
      Option::text("export.period",
                   "For a stream without a snapshot: when the export ran that the target was loaded from, such as "
                   "2025-03-01T10:00Z/2025-03-01T11:30Z. Earlier events are skipped.");

  Export(const Settings& settings, Host host) : host_(host) {
    const std::string_view period = settings.text(option.raw().name);
    if (period.empty()) return;
    start_ = time_in(period.substr(0, period.find('/')));
    end_ = time_in(period.substr(period.find('/') + 1));
    if (period.contains('/') && start_ > 0 && start_ <= end_) return;
    settings.complain(option.raw().name, "must be a start and an end, such as 2025-03-01T10:00Z/2025-03-01T11:30Z");
  }

  int64_t time_of(const Value& event, const Record& record) const {
    if (!is_known()) return 0;
    const Value& time = get(get(event, "meta"), "timestamp");
    return time.kind == GRAFT_INT ? time.as.integer : record.timestamp;
  }

  // Whether the export is sure to show an event of that time. Counts it if so.
  bool skips(int64_t time) const {
    const bool is_earlier = time > 0 && time < start_;
    if (is_earlier) host_.count("events_before_export");
    return is_earlier;
  }

  void add_hints(const Event& event, Snapshot snapshot, int64_t time, Change& change) const {
    if (snapshot != Snapshot::none) {
      if (is_known())
        throw fatal("the capture takes a snapshot, of which no event may be skipped: unset decoder.export.period");
      return;
    }
    change.flags |= graph::hint::lacks_snapshot;
    if (event.operation == GRAFT_CREATE) change.flags |= graph::hint::is_new;
    if (time <= end_) change.flags |= graph::hint::may_be_exported;
    if (!is_known()) return;
    change.identity.keys = event.before.properties.data();
    change.identity.key_count = event.before.properties.size();
  }

 private:
  static int64_t time_in(std::string_view iso) {
    ArenaStorage memory;
    const auto time = parse_temporal(GRAFT_DATE_TIME, iso, memory.arena());
    if (!time || time->as.moment->seconds < 0 || time->as.moment->seconds > UINT32_MAX) return 0;
    return time->as.moment->seconds * 1000 + time->as.moment->nanos / nanos_per_milli;
  }

  bool is_known() const { return end_ > 0; }

  Host host_;
  int64_t start_ = 0;
  int64_t end_ = 0;
};

}  // namespace graft::neo4j
