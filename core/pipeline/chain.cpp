#include "core/pipeline/chain.hpp"

#include <fmt/format.h>

#include "core/pipeline/cloning.hpp"

namespace graft::core {
namespace {

constexpr size_t largest_record = size_t{64} << 20U;

bool is_too_large(const Message& message) { return bytes_in(message) > largest_record; }

// Fails those that are past the limit, and gives the messages with nothing left in those for a converter to read.
std::vector<Message> without_large_ones(Pass& pass, const Instance& converter, std::span<const Message> messages) {
  std::vector<Message> all(messages.begin(), messages.end());
  for (uint32_t origin = 0; origin < all.size(); ++origin) {
    if (!is_too_large(all[origin])) continue;
    pass.run(Stage::value_converter, converter, {&origin, 1},
             [&](CallFrame& /*call*/, size_t /*first*/, size_t /*count*/) {
               throw bad_record(fmt::format("the record has {} bytes, and the limit is {} MiB", bytes_in(all[origin]),
                                            largest_record >> 20U));
             });
    all[origin].key = all[origin].value = {};
    all[origin].headers = {};
  }
  return all;
}

graft_encoded encoded_part(const Message& message, Text bytes) {
  return {text(message.topic), bytes, message.headers.data(), message.headers.size()};
}

void append_headers(Arena arena, Message& message, const graft_encoded& part) {
  if (part.header_count == 0) return;
  const auto all = arena.allocate<graft_header>(message.headers.size() + part.header_count);
  std::copy_n(part.headers, part.header_count, std::ranges::copy(message.headers, all.begin()).out);
  message.headers = all;
}

}  // namespace

Chain::Chain(const ChainPlan& plan, Monitor& monitor)
    : key_converter_(plan.key_converter, monitor, GRAFT_ROLE_KEY),
      value_converter_(plan.value_converter, monitor, GRAFT_ROLE_VALUE),
      header_converter_(plan.header_converter, monitor, GRAFT_ROLE_HEADER),
      converter_stages_{monitor.add_stage(label_of(Stage::key_converter), key_converter_.plugin().name()),
                        monitor.add_stage(label_of(Stage::value_converter), value_converter_.plugin().name()),
                        monitor.add_stage(label_of(Stage::header_converter), header_converter_.plugin().name())} {
  for (const TransformPlan& step : plan.transforms) {
    const std::string name = "transform." + step.alias;
    transforms_.push_back({Instance(step.transform, monitor), std::nullopt, step.negate, name,
                           monitor.add_stage(name, step.transform.plugin->name())});
    if (step.predicate) transforms_.back().predicate.emplace(*step.predicate, monitor);
  }
}

void Chain::measure_converter(Pass& pass, Stage stage, size_t inputs, const auto& work) {
  pass.measure(converter_stages_.at(static_cast<size_t>(stage)), inputs, [&] {
    work();
    return std::nullopt;
  });
}

void Chain::read(Pass& pass, std::span<const Message> messages, Flow& flow) {
  std::vector<Message> admitted;
  if (std::ranges::any_of(messages, is_too_large))
    messages = admitted = without_large_ones(pass, value_converter_, messages);
  flow.clear();
  for (const Message& message : messages) {
    flow.add({text(message.topic), message.partition, 0, message.record_offset(), message.timestamp},
             flow.records.size());
  }
  pass.sampler().take("raw", messages, flow.origins);
  const auto convert = [&](Stage stage, const Instance& converter, Text Message::* bytes, Value Record::* value) {
    encoded_.clear();
    for (const Message& message : messages) encoded_.push_back(encoded_part(message, message.*bytes));
    values_.assign(messages.size(), null_value);
    measure_converter(pass, stage, messages.size(), [&] { read_part(pass, stage, converter, flow.origins, values_); });
    for (size_t index = 0; index < messages.size(); ++index) flow.records[index].*value = values_[index];
  };
  convert(Stage::key_converter, key_converter_, &Message::key, &Record::key);
  convert(Stage::value_converter, value_converter_, &Message::value, &Record::value);
  measure_converter(pass, Stage::header_converter, messages.size(), [&] { read_headers(pass, messages, flow); });
  flow.drop_failed(pass);
  pass.sampler().take("converted", flow.records, flow.origins);
  transform(pass, flow);
}

void Chain::read_part(Pass& pass, Stage stage, const Instance& converter, std::span<const uint32_t> origins,
                      std::span<Value> values) {
  pass.run(stage, converter, origins, [&](CallFrame& call, size_t first, size_t count) {
    call.check(
        converter.table<graft_converter>().read(converter.self(), call.raw(), &encoded_[first], count, &values[first]));
  });
}

void Chain::read_headers(Pass& pass, std::span<const Message> messages, Flow& flow) {
  encoded_.clear();
  std::vector<uint32_t> origins;
  for (uint32_t origin = 0; origin < messages.size(); ++origin) {
    for (const graft_header& header : messages[origin].headers) {
      encoded_.push_back({text(messages[origin].topic), header.bytes});
      origins.push_back(origin);
    }
  }
  if (origins.empty()) return;
  values_.assign(origins.size(), null_value);
  read_part(pass, Stage::header_converter, header_converter_, origins, values_);
  auto value = values_.begin();
  for (size_t origin = 0; origin < messages.size(); ++origin) {
    const auto headers = messages[origin].headers;
    const auto converted = pass.arena().allocate<Member>(headers.size());
    for (size_t index = 0; index < headers.size(); ++index) converted[index] = {headers[index].name, *value++};
    if (!converted.empty()) flow.records[origin].headers = make_map(converted);
  }
}

std::vector<Message> Chain::write(Pass& pass, Flow& flow) {
  pass.sampler().take("raw", flow.records, flow.origins);
  transform(pass, flow);
  std::vector<Message> messages;
  messages.reserve(flow.records.size());
  for (const Record& record : flow.records)
    messages.push_back({view(record.topic), record.partition, -1, record.timestamp});
  measure_converter(pass, Stage::header_converter, messages.size(), [&] { write_headers(pass, flow, messages); });
  const auto convert = [&](Stage stage, const Instance& converter, Value Record::* value, Text Message::* bytes) {
    encoded_.clear();
    values_.clear();
    for (const Record& record : flow.records) {
      encoded_.push_back({record.topic});
      values_.push_back(record.*value);
    }
    measure_converter(pass, stage, messages.size(), [&] { write_part(pass, stage, converter, flow.origins); });
    for (size_t index = 0; index < messages.size(); ++index) {
      if (pass.failure_of(flow.origins[index]) != nullptr) continue;
      messages[index].*bytes = encoded_[index].bytes;
      append_headers(pass.arena(), messages[index], encoded_[index]);
    }
  };
  convert(Stage::key_converter, key_converter_, &Record::key, &Message::key);
  convert(Stage::value_converter, value_converter_, &Record::value, &Message::value);

  size_t kept = 0;
  for (size_t index = 0; index < messages.size(); ++index) {
    if (pass.failure_of(flow.origins[index]) == nullptr) messages[kept++] = messages[index];
  }
  messages.resize(kept);
  flow.drop_failed(pass);
  pass.sampler().take("converted", messages, flow.origins);
  return messages;
}

void Chain::write_part(Pass& pass, Stage stage, const Instance& converter, std::span<const uint32_t> origins) {
  pass.run(stage, converter, origins, [&](CallFrame& call, size_t first, size_t count) {
    call.check(converter.table<graft_converter>().write(converter.self(), call.raw(), &values_[first], count,
                                                        &encoded_[first]));
  });
}

void Chain::write_headers(Pass& pass, const Flow& flow, std::span<Message> messages) {
  encoded_.clear();
  values_.clear();
  std::vector<uint32_t> origins;
  for (size_t index = 0; index < flow.records.size(); ++index) {
    for (const Member& header : members(flow.records[index].headers)) {
      encoded_.push_back({flow.records[index].topic});
      values_.push_back(header.value);
      origins.push_back(flow.origins[index]);
    }
  }
  write_part(pass, Stage::header_converter, header_converter_, origins);
  auto encoded = encoded_.begin();
  for (size_t index = 0; index < messages.size(); ++index) {
    const auto headers = members(flow.records[index].headers);
    const auto converted = pass.arena().allocate<graft_header>(headers.size());
    for (size_t each = 0; each < headers.size(); ++each) converted[each] = {headers[each].name, encoded++->bytes};
    messages[index].headers = converted;
  }
}

void Chain::transform(Pass& pass, Flow& flow) {
  for (const Transform& step : transforms_) {
    pass.measure(step.stage, flow.records.size(), [&] {
      if (step.predicate) {
        apply_where_matched(pass, step, flow);
      } else {
        apply(pass, step, flow);
      }
      flow.drop_failed(pass);
      return flow.records.size();
    });
    pass.sampler().take(step.name, flow.records, flow.origins);
  }
}

// Afterwards each record's `parent` is its place in the flow as it was.
void Chain::apply(Pass& pass, const Transform& transform, Flow& flow) {
  const Instance& instance = transform.instance;
  next_.clear();
  // A source's records have no offset by which a transform could tell the parts of one from those of the next.
  for (size_t index = 0; index < flow.records.size(); ++index) flow.records[index].parent = flow.origins[index];
  pass.run(Stage::transform, instance, flow.origins, [&](CallFrame& call, size_t first, size_t count) {
    graft_records outputs{};
    call.check(
        instance.table<graft_transform>().apply(instance.self(), call.raw(), flow.slice(first, count), &outputs));
    size_t previous = 0;
    for (const Record& output : std::span(outputs.items, outputs.count)) {
      require_input(instance, output.parent, previous, count);
      previous = output.parent;
      next_.add(output, flow.origins[first + output.parent]);
      next_.records.back().parent += first;
    }
  });
  std::swap(flow, next_);
}

void Chain::apply_where_matched(Pass& pass, const Transform& transform, Flow& flow) {
  const Instance& predicate = *transform.predicate;
  std::vector<uint8_t> matches(flow.records.size());
  pass.run(Stage::transform, predicate, flow.origins, [&](CallFrame& call, size_t first, size_t count) {
    call.check(predicate.table<graft_predicate>().test(predicate.self(), call.raw(), flow.slice(first, count),
                                                       &matches[first]));
  });
  const auto is_chosen = [&](size_t index) { return (matches[index] != 0) != transform.negate; };

  Flow chosen;
  for (size_t index = 0; index < matches.size(); ++index) {
    if (is_chosen(index)) chosen.add(flow.records[index], flow.origins[index]);
  }
  apply(pass, transform, chosen);

  next_.clear();
  size_t output = 0;
  for (size_t index = 0, input = 0; index < matches.size(); ++index) {
    if (!is_chosen(index)) {
      next_.add(flow.records[index], flow.origins[index]);
      continue;
    }
    for (; output < chosen.records.size() && chosen.records[output].parent == input; ++output) {
      next_.add(chosen.records[output], flow.origins[index]);
    }
    ++input;
  }
  std::swap(flow, next_);
}

}  // namespace graft::core
