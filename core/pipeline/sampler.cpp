#include "core/pipeline/sampler.hpp"

#include <fmt/format.h>

#include "core/plugin/change_text.hpp"
#include "core/plugin/value_text.hpp"

namespace graft::core {
namespace {

constexpr size_t most_changes = 20;

std::string text_of(const Value& value) {
  std::string out;
  append_value(out, value);
  return out;
}

}  // namespace

Sampler::Sampler(Monitor* monitor, size_t origin_count) : monitor_(monitor) {
  if (monitor == nullptr || !monitor->tap().is_open()) return;
  count_ = monitor->tap().grant(origin_count, system_clock().now());
  samples_.resize(count_);
}

void Sampler::take(std::string_view stage, std::span<const Message> messages, std::span<const uint32_t> origins) {
  for (size_t index = 0; index < origins.size() && follows(origins[index]); ++index) {
    const Message& message = messages[index];
    add(origins[index], {std::string(stage), std::string(message.topic), message.partition, message.record_offset(),
                         parts_of(message)});
  }
}

void Sampler::take(std::string_view stage, std::span<const Record> records, std::span<const uint32_t> origins) {
  for (size_t index = 0; index < origins.size() && follows(origins[index]); ++index) {
    const Record& record = records[index];
    Sample sample{std::string(stage),
                  std::string(view(record.topic)),
                  record.partition,
                  record.offset,
                  {{"key", text_of(record.key)}, {"value", text_of(record.value)}}};
    if (!members(record.headers).empty()) sample.parts.emplace_back("headers", text_of(record.headers));
    add(origins[index], std::move(sample));
  }
}

void Sampler::take_changes(uint32_t origin, const Record& record, std::span<const Change> changes) {
  if (!follows(origin)) return;
  Sample sample{"changes", std::string(view(record.topic)), record.partition, record.offset};
  for (const Change& change : changes.first(std::min(changes.size(), most_changes))) {
    sample.changes.push_back(change_text(change));
  }
  if (changes.size() > most_changes)
    sample.changes.push_back(fmt::format("and {} more", changes.size() - most_changes));
  add(origin, std::move(sample));
}

void Sampler::take_refusal(uint32_t origin, std::string_view refuser, std::string_view cause) {
  if (!follows(origin) || samples_[origin].empty()) return;
  const Sample& raw = samples_[origin].front();
  add(origin, {"error",
               raw.topic,
               raw.partition,
               raw.offset,
               {{"refused_by", std::string(refuser)}, {"error", std::string(cause)}}});
}

void Sampler::add(uint32_t origin, Sample sample) {
  const auto clean = [this](std::string& text) { text = monitor_->clean(text); };
  clean(sample.topic);
  for (auto& [name, part] : sample.parts) clean(part);
  std::ranges::for_each(sample.changes, clean);
  bytes_ += samples_[origin].emplace_back(std::move(sample)).bytes();
}

void Sampler::publish() {
  for (std::vector<Sample>& samples : samples_) monitor_->tap().add(std::move(samples));
}

std::vector<std::pair<std::string_view, std::string>> parts_of(const Message& message) {
  std::vector<std::pair<std::string_view, std::string>> parts{{"key", bytes_text(message.key)},
                                                              {"value", bytes_text(message.value)}};
  std::string headers;
  for (const auto& [name, bytes] : message.headers) {
    headers += fmt::format("{}{}={}", headers.empty() ? "" : ", ", bytes_text(name), bytes_text(bytes));
  }
  if (!headers.empty()) parts.emplace_back("headers", std::move(headers));
  return parts;
}

}  // namespace graft::core
