#include "transform.hpp"

#include <deque>

namespace graft::transforms {
namespace {

struct Declaration {
  std::string name;
  std::vector<graft_option> options;
  graft_plugin plugin;
};

graft_status apply_slot(void* self, graft_call* raw, graft_records inputs, graft_records* outputs) {
  const Call call(raw);
  return call.guarded([&] { static_cast<Transform*>(self)->apply_to_batch(call, inputs, *outputs); });
}

constexpr graft_transform functions{sizeof(graft_transform), &apply_slot};

}  // namespace

void Transform::apply_to_batch(Call call, graft_records inputs, graft_records& outputs) {
  ++batch_;
  ArenaVector<Record> all(call.arena(), inputs.count);
  call.for_each_input(inputs.count,
                      [&](size_t index) { apply({call.arena(), batch_, inputs.items[index]}, {all, index}); });
  outputs = {all.span().data(), all.size()};
}

void Transform::apply(const Context& context, Output<Record> output) {
  Record record = context.record;
  record.*part_ = changed(record.*part_, context);
  output.add(record);
}

void require_items(const Settings& settings, std::string_view key) {
  if (settings.text(key).empty()) settings.complain(key, "the list is empty.");
}

void Catalog::declare(const char* name, const char* suffix, const char* doc, const Options& options,
                      decltype(graft_plugin::create) create) {
  static std::deque<Declaration> declarations;
  Declaration& declared = declarations.emplace_back(std::string(name).append(suffix));
  for (const Option& option : options) declared.options.push_back(option.raw());
  declared.plugin = {.struct_size = sizeof(graft_plugin),
                     .kind = GRAFT_TRANSFORM,
                     .name = declared.name.c_str(),
                     .version = GRAFT_PLUGIN_VERSION,
                     .doc = doc,
                     .options = declared.options.data(),
                     .option_count = static_cast<uint32_t>(declared.options.size()),
                     .option_size = sizeof(graft_option),
                     .create = create,
                     .destroy = [](void* self) { delete static_cast<Transform*>(self); },
                     .functions = &functions};
  plugins.push_back(&declared.plugin);
}

const graft_library& library() {
  static const Catalog catalog = [] {
    Catalog all;
    for (const auto add : {add_field_changes, add_header_transforms, add_nesting_transforms, add_routing,
                           add_split_array, add_timestamp_transforms}) {
      add(all);
    }
    return all;
  }();
  static const graft_library declared{sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, catalog.plugins.data(),
                                      catalog.plugins.size()};
  return declared;
}

}  // namespace graft::transforms
