// Turns ordinary classes into plugins. Header-only, C++20.
//
// Every class has:
//   static constexpr const char* name, doc;
//   static Options options();              optional
//   static constexpr uint32_t flags;       optional
//   static constexpr const char* version;  optional
//   T(const Settings&, Host);              optional; checks and keeps settings, without I/O
// and the methods that its kind lists below. They report failure by throwing an Error.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "options.hpp"
#include "outputs.hpp"

#ifndef GRAFT_PLUGIN_VERSION
#define GRAFT_PLUGIN_VERSION "0"
#endif

namespace graft {
namespace detail {

// The slot that calls `body(instance, Call, arguments...)`.
template <class T, class Body, class... Arguments>
graft_status slot(void* self, graft_call* raw, Arguments... arguments) {
  const Call call(raw);
  return call.guarded([&] { Body{}(*static_cast<T*>(self), call, arguments...); });
}

template <class T, class Body, class... Arguments>
void bind(graft_status (*&target)(void*, graft_call*, Arguments...), Body /*captures nothing*/) {
  target = &slot<T, Body, Arguments...>;
}

template <class T>
graft_status create(const graft_host* host, graft_call* raw, graft_settings settings, void** self) {
  const Call call(raw);
  return call.guarded([&] {
    if constexpr (std::is_constructible_v<T, const Settings&, Host>) {
      *self = new T(Settings(settings, call), Host(host));
    } else {
      *self = new T();
    }
  });
}

template <class Table>
Table empty_table() {
  Table table{};
  table.struct_size = sizeof(Table);
  return table;
}

template <class T, class Table>
const graft_plugin* describe(uint32_t kind, const Table& functions) {
  static const Table table = functions;
  static std::vector<graft_option> options;
  static auto plugin = empty_table<graft_plugin>();
  if constexpr (requires { T::options(); }) {
    options.clear();
    for (const Option& option : T::options()) options.push_back(option.raw());
  }
  plugin.kind = kind;
  plugin.name = T::name;
  plugin.doc = T::doc;
  plugin.version = GRAFT_PLUGIN_VERSION;
  if constexpr (requires { T::version; }) plugin.version = T::version;
  if constexpr (requires { T::flags; }) plugin.flags = T::flags;
  plugin.options = options.data();
  plugin.option_count = static_cast<uint32_t>(options.size());
  plugin.option_size = sizeof(graft_option);
  plugin.create = &create<T>;
  plugin.destroy = [](void* self) { delete static_cast<T*>(self); };
  plugin.functions = &table;
  return &plugin;
}

}  // namespace detail

// Value read(Call, const graft_encoded&);
// void write(Call, const Value&, graft_encoded&);     either may be left out
// void begin_batch();                                 optional: what came from an earlier call's arena is gone
template <class T>
const graft_plugin* converter() {
  auto table = detail::empty_table<graft_converter>();
  static constexpr auto begin = [](auto& self) {
    if constexpr (requires { self.begin_batch(); }) self.begin_batch();
  };
  if constexpr (requires { &T::read; }) {
    detail::bind<T>(table.read, [](T& self, Call call, const graft_encoded* inputs, size_t count, Value* values) {
      begin(self);
      call.for_each_input(count, [&](size_t index) { values[index] = self.read(call, inputs[index]); });
    });
  }
  if constexpr (requires { &T::write; }) {
    detail::bind<T>(table.write, [](T& self, Call call, const Value* values, size_t count, graft_encoded* outputs) {
      begin(self);
      call.for_each_input(count, [&](size_t index) { self.write(call, values[index], outputs[index]); });
    });
  }
  return detail::describe<T>(GRAFT_CONVERTER, table);
}

// void apply(Call, const Record&, Output<Record>);
template <class T>
const graft_plugin* transform() {
  auto table = detail::empty_table<graft_transform>();
  detail::bind<T>(table.apply, [](T& self, Call call, graft_records inputs, graft_records* outputs) {
    ArenaVector<Record> all(call.arena(), inputs.count);
    call.for_each_input(inputs.count, [&](size_t index) { self.apply(call, inputs.items[index], {all, index}); });
    *outputs = {all.span().data(), all.size()};
  });
  return detail::describe<T>(GRAFT_TRANSFORM, table);
}

// bool test(const Record&);
template <class T>
const graft_plugin* predicate() {
  auto table = detail::empty_table<graft_predicate>();
  detail::bind<T>(table.test, [](T& self, Call call, graft_records inputs, uint8_t* matches) {
    call.for_each_input(inputs.count, [&](size_t index) { matches[index] = self.test(inputs.items[index]) ? 1 : 0; });
  });
  return detail::describe<T>(GRAFT_PREDICATE, table);
}

// void decode(Call, const Record&, Output<Change>);   or, with GRAFT_SOURCE_ORDER, returning a graft_order
// uint32_t traits();                                  optional
template <class T>
const graft_plugin* decoder() {
  auto table = detail::empty_table<graft_decoder>();
  detail::bind<T>(table.decode, [](T& self, Call call, graft_records inputs, graft_changes* outputs) {
    ArenaVector<Change> all(call.arena(), inputs.count);
    const auto decode = [&](size_t index) { return self.decode(call, inputs.items[index], {all, index}); };
    if constexpr (std::is_void_v<decltype(decode(0))>) {
      call.for_each_input(inputs.count, decode);
    } else {
      const auto orders = call.arena().allocate<graft_order>(inputs.count);
      call.for_each_input(inputs.count, [&](size_t index) { orders[index] = decode(index); });
      outputs->orders = orders.data();
    }
    outputs->items = all.span().data();
    outputs->count = all.size();
  });
  if constexpr (requires { &T::traits; }) {
    table.traits = [](void* self) -> uint32_t { return static_cast<T*>(self)->traits(); };
  }
  return detail::describe<T>(GRAFT_DECODER, table);
}

// void write(Call, const Batch&);                     `flags` says whether it takes records, changes or both
// void open(Call, uint32_t traits);                   this and the rest are optional
// void load(Call, std::span<Position>);
// void claim(Call, std::span<const Position> seen, std::span<const Position> wanted);
// std::string explain(Call, const Batch&);
// void probe(Call);
// std::span<const Change> scan(Call, Text& cursor);
template <class T>
const graft_plugin* sink() {
  auto table = detail::empty_table<graft_sink>();
  detail::bind<T>(table.write, [](T& self, Call call, const Batch* batch) { self.write(call, *batch); });
  if constexpr (requires { &T::open; }) {
    detail::bind<T>(table.open, [](T& self, Call call, uint32_t traits) { self.open(call, traits); });
  }
  if constexpr (requires { &T::load; }) {
    detail::bind<T>(table.load,
                    [](T& self, Call call, Position* positions, size_t count) { self.load(call, {positions, count}); });
    detail::bind<T>(table.claim, [](T& self, Call call, const Position* seen, const Position* wanted, size_t count) {
      self.claim(call, {seen, count}, {wanted, count});
    });
  }
  if constexpr (requires { &T::explain; }) {
    detail::bind<T>(table.explain, [](T& self, Call call, const Batch* batch, Text* explanation) {
      *explanation = text(call.arena().copy(self.explain(call, *batch)));
    });
  }
  if constexpr (requires { &T::probe; }) detail::bind<T>(table.probe, [](T& self, Call call) { self.probe(call); });
  if constexpr (requires { &T::scan; }) {
    detail::bind<T>(table.scan, [](T& self, Call call, Text* cursor, graft_changes* page) {
      const std::span<const Change> found = self.scan(call, *cursor);
      *page = {found.data(), found.size(), nullptr};
    });
  }
  return detail::describe<T>(GRAFT_SINK, table);
}

// void poll(Call, Poll&);
// void open(Call, std::span<const graft_source_offset> stored);   optional
// void acknowledged(Call, uint64_t records);                      optional
template <class T>
const graft_plugin* source() {
  auto table = detail::empty_table<graft_source>();
  detail::bind<T>(table.poll, [](T& self, Call call, graft_poll* raw) {
    Poll poll{raw->wait_ms, ArenaVector<Record>(call.arena()), ArenaVector<graft_source_offset>(call.arena())};
    self.poll(call, poll);
    raw->records = {poll.records.span().data(), poll.records.size()};
    raw->offsets = poll.offsets.span().data();
    raw->offset_count = poll.offsets.size();
  });
  if constexpr (requires { &T::open; }) {
    detail::bind<T>(table.open, [](T& self, Call call, const graft_source_offset* stored, size_t count) {
      self.open(call, {stored, count});
    });
  }
  if constexpr (requires { &T::acknowledged; }) {
    detail::bind<T>(table.acknowledged, [](T& self, Call call, uint64_t records) { self.acknowledged(call, records); });
  }
  return detail::describe<T>(GRAFT_SOURCE, table);
}

// static void translate(const Settings& own, const Settings& common, Translation&);
template <class T>
const graft_plugin* preset() {
  auto table = detail::empty_table<graft_preset>();
  table.translate = [](graft_call* raw, graft_settings own, graft_settings common, graft_settings* native) {
    const Call call(raw);
    return call.guarded([&] {
      Translation translation(call.arena());
      T::translate(Settings(own, call), Settings(common, call), translation);
      *native = translation.raw();
    });
  };
  return detail::describe<T>(GRAFT_PRESET, table);
}

}  // namespace graft

// Once in a library: GRAFT_PLUGINS(graft::sink<MySink>(), graft::preset<MyPreset>())
#define GRAFT_PLUGINS(...)                                                                                      \
  const graft_library* graft_plugin_entry() {                                                                   \
    static const auto plugins = std::to_array<const graft_plugin*>({__VA_ARGS__});                              \
    static const graft_library library{sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, plugins.data(), \
                                       plugins.size()};                                                         \
    return &library;                                                                                            \
  }
