// A topic's converters and transforms, in either direction.
#pragma once

#include "core/config/connector_plan.hpp"
#include "core/pipeline/kafka_ports.hpp"
#include "core/pipeline/pass.hpp"

namespace graft::core {

class Chain {
 public:
  Chain(const ChainPlan& plan, Monitor& monitor);

  bool has_transforms() const { return !transforms_.empty(); }

  // From Kafka: converters, then transforms. The records' origins are the indexes of the messages.
  void read(Pass& pass, std::span<const Message> messages, Flow& flow);

  // To Kafka: transforms, then converters. Gives a message for each record that is left in the flow.
  std::vector<Message> write(Pass& pass, Flow& flow);

 private:
  struct Transform {
    Instance instance;
    std::optional<Instance> predicate;
    bool negate;
    std::string name;
    StageId stage;
  };

  void measure_converter(Pass& pass, Stage stage, size_t inputs, const auto& work);
  void read_part(Pass& pass, Stage stage, const Instance& converter, std::span<const uint32_t> origins,
                 std::span<Value> values);
  void read_headers(Pass& pass, std::span<const Message> messages, Flow& flow);
  void write_part(Pass& pass, Stage stage, const Instance& converter, std::span<const uint32_t> origins);
  void write_headers(Pass& pass, const Flow& flow, std::span<Message> messages);
  void transform(Pass& pass, Flow& flow);
  void apply(Pass& pass, const Transform& transform, Flow& flow);
  void apply_where_matched(Pass& pass, const Transform& transform, Flow& flow);

  Instance key_converter_;
  Instance value_converter_;
  Instance header_converter_;
  std::vector<Transform> transforms_;
  std::array<StageId, 3> converter_stages_;  // in the order of Stage

  // Kept for their capacity.
  std::vector<graft_encoded> encoded_;
  std::vector<Value> values_;
  Flow next_;
};

}  // namespace graft::core
