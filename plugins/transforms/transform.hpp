// What all transforms share: the $Key and $Value forms of one class, and schemas that are derived once a batch.
#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::transforms {

using Part = Value Record::*;

struct Setup : Settings {
  Part part;  // the key or the value
};

struct Context {
  Arena arena;
  uint64_t batch;  // differs from call to call
  const Record& record;
};

class Transform {
 public:
  explicit Transform(const Setup& setup) : part_(setup.part) {}
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;
  virtual ~Transform() = default;

  void apply_to_batch(Call call, graft_records inputs, graft_records& outputs);

 protected:
  // Most give one record for one, and only say how its key or value changes.
  virtual void apply(const Context& context, Output<Record> output);
  virtual Value changed(const Value& value, const Context& /*context*/) { return value; }

  Part part() const { return part_; }

 private:
  Part part_;
  uint64_t batch_ = 0;
};

// A schema may lie in its batch's arena, so its address names it only within one call. What is derived from it goes
// into that arena too, which bounds the memory however many schemas pass.
template <class Derived>
class SchemaCache {
 public:
  template <class Derive>
  const Derived& of(const Schema& schema, const Context& context, Derive&& derive) {
    if (std::exchange(batch_, context.batch) != context.batch) {
      all_.clear();
      last_ = nullptr;
    }
    if (last_ == nullptr || last_->first != &schema) {
      auto found = all_.find(&schema);
      if (found == all_.end()) found = all_.emplace(&schema, derive()).first;
      last_ = &*found;
    }
    return last_->second;
  }

 private:
  uint64_t batch_ = 0;
  std::unordered_map<const Schema*, Derived> all_;
  const std::pair<const Schema* const, Derived>* last_ = nullptr;
};

inline constexpr Option null_option =
    Option::boolean("replace.null.with.default", "Whether a null field of a struct takes its schema's default.")
        .fallback("false");

inline bool nulls_take_defaults(const Settings& settings) { return settings.boolean(null_option.raw().name); }

// A required list may still hold nothing but commas.
void require_items(const Settings& settings, std::string_view key);

// T derives from Transform, and has `name`, `doc` and `options()` as any plugin.
class Catalog {
 public:
  template <class T>
  void add() {
    declare(T::name, "", T::doc, T::options(), &create<T, &Record::value>);
  }

  template <class T>
  void add_key_and_value() {
    declare(T::name, "$Key", T::doc, T::options(), &create<T, &Record::key>);
    declare(T::name, "$Value", T::doc, T::options(), &create<T, &Record::value>);
  }

  std::vector<const graft_plugin*> plugins;

 private:
  template <class T, Part part>
  static graft_status create(const graft_host* /*host*/, graft_call* raw, graft_settings settings, void** self) {
    const Call call(raw);
    return call.guarded([&] { *self = static_cast<Transform*>(new T(Setup{{settings, call}, part})); });
  }

  void declare(const char* name, const char* suffix, const char* doc, const Options& options,
               decltype(graft_plugin::create) create);
};

void add_field_changes(Catalog& catalog);
void add_header_transforms(Catalog& catalog);
void add_nesting_transforms(Catalog& catalog);
void add_routing(Catalog& catalog);
void add_split_array(Catalog& catalog);
void add_timestamp_transforms(Catalog& catalog);

const graft_library& library();

}  // namespace graft::transforms
