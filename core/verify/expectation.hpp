// What the target should hold: the source's graph, taken through both connectors' chains without Kafka between them.
#pragma once

#include <graft/change.hpp>
#include <map>

#include "core/pipeline/chain.hpp"
#include "core/plugin/registry.hpp"
#include "core/verify/sorter.hpp"

namespace graft::core {

class Expectation {
 public:
  // Throws if these connectors cannot be verified, and says why. Plans and monitors must outlive it.
  Expectation(const Registry& registry, const SourcePlan& source, Monitor& source_monitor, const SinkPlan& sink,
              Monitor& sink_monitor);

  // Adds nothing if it throws.
  void read_page(CallFrame& call, Text& cursor, Sorter& rows);

  // After the last page. Throws if the source has records, and the sink reads none of them.
  void check_topics_meet() const;
  int64_t unconsumed() const { return unconsumed_; }

 private:
  struct Route {
    Chain chain;
    std::optional<Instance> decoder;
  };

  Route& route(std::string_view topic);
  bool is_consumed(std::string_view topic) const;
  void consume(Arena arena, std::span<const Message> messages, std::span<const uint32_t> origins);
  void decode(Pass& pass, const Flow& flow, size_t start, size_t size);
  void expect(const Change& change, const Change& stored);
  void refuse(uint32_t origin, const Failure& failure);

  const Subscription& subscription_;
  Instance source_;
  Instance sink_;
  Chain source_chain_;
  std::map<std::string, Route, std::less<>> routes_;

  int64_t consumed_ = 0;
  int64_t unconsumed_ = 0;
  std::string unconsumed_topic_;
  bool has_dropped_ = false;

  // Of the page in hand.
  std::span<const Record> page_;
  std::vector<std::string> page_rows_;
  std::vector<Change> changes_;
  std::vector<uint32_t> change_origins_;
};

}  // namespace graft::core
