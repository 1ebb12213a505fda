#include <fmt/format.h>

#include "plugins/support/schemas.hpp"
#include "reshaper.hpp"

namespace graft::transforms {
namespace {

// About the memory that a copy would take.
size_t weight(const Value& value) {
  size_t bytes = sizeof(Value);
  if (value.kind == GRAFT_STRING || value.kind == GRAFT_BYTES || value.kind == GRAFT_DECIMAL) bytes += value.size;
  for (const Value& item : items(value)) bytes += weight(item);
  for (const Member& each : members(value)) bytes += sizeof(Text) + each.name.size + weight(each.value);
  return bytes;
}

class SplitArray : public Transform {
 public:
  static constexpr const char* name = "graft.transforms.SplitArray";
  static constexpr const char* doc = "Gives a record for each item of a list, with the item in the list's place.";

  static Options options() {
    return {Option::text("field", "The list; without one, the whole value."),
            Option::text("index.field", "A field to add, for the item's place in the list from 0."),
            Option::text("empty", "Whether a record whose list is empty, null or missing goes on, with a null there.")
                .choices("keep,drop")
                .fallback("keep"),
            syntax_option, null_option};
  }

  explicit SplitArray(const Setup& setup)
      : Transform(setup),
        reshaper_(setup, Reshaper::Struct::becomes_required),
        keeps_empty_(setup.text("empty") == "keep"),
        takes_default_(nulls_take_defaults(setup)) {
    if (!setup.text("field").empty()) {
      reshaper_.change(setup, path_.emplace(setup, "field", setup.text("field")),
                       {[this](const Schema* old, Arena arena) { return item_schema(*old, arena); },
                        [this](const Value&, const Schema*, const Context&) { return item_; }});
    }
    if (setup.text("index.field").empty()) return;
    if (!path_) setup.complain("index.field", "needs \"field\".");
    reshaper_.insert(setup, FieldPath(setup, "index.field", setup.text("index.field")),
                     {[](const Schema*, Arena) { return &optional_schema<GRAFT_SCHEMA_INT32>; },
                      [this](const Value&, const Schema*, const Context&) { return index_; }});
  }

 private:
  // Later stages write out what is shared here, once for each item.
  static constexpr size_t max_repeated_bytes = size_t{64} << 20U;

  const Schema* item_schema(const Schema& list, Arena arena) const {
    if (list.type != GRAFT_SCHEMA_ARRAY) throw bad_record("its schema is no array");
    return keeps_empty_ ? made_optional(list.items, arena) : list.items;
  }

  // The parts that an earlier split made of one record share its allowance. The host gives them one `parent`.
  size_t& repeated_for(const Context& context) {
    const Record& record = context.record;
    const std::tuple origin(context.batch, record.parent, record.offset);
    if (std::exchange(origin_, origin) != origin) repeated_ = 0;
    return repeated_;
  }

  void check(const Value& list, const Context& context) {
    const Record& record = context.record;
    if (list.kind != GRAFT_LIST && !is_null(list)) {
      const std::string place = path_ ? fmt::format("field \"{}\"", path_->text) : "value";
      throw bad_record(fmt::format("the {} is {}, not a list", place, kind_name(list)));
    }
    if (list.size < 2) return;
    const size_t whole = weight(record.key) + weight(record.value) + weight(record.headers);
    size_t& repeated = repeated_for(context);
    repeated += list.size * (sizeof(Record) + whole - std::min(whole, weight(list)));
    if (repeated > max_repeated_bytes) {
      throw bad_record(
          fmt::format("{} copies of the rest of the record would take more than 64 MiB. ReplaceField "
                      "can drop fields first",
                      list.size));
    }
  }

  void apply(const Context& context, Output<Record> output) override {
    Record record = context.record;
    if (is_null(record.value)) return output.add(record);
    const Value list = path_ ? path_->read(record.value, takes_default_) : record.value;
    check(list, context);
    for (size_t index = 0; index < items(list).size(); ++index) {
      item_ = list.as.items[index];
      if (item_.schema == nullptr && list.schema != nullptr) item_.schema = list.schema->items;
      if (!path_ && is_null(item_)) throw bad_record("an item is null, and would become a tombstone");
      index_ = make_int(static_cast<int64_t>(index));
      record.value = path_ ? reshaper_.apply(context.record.value, context) : item_;
      output.add(record);
    }
    if (items(list).empty() && path_ && keeps_empty_) {
      item_ = index_ = null_value;
      record.value = reshaper_.apply(context.record.value, context);
      output.add(record);
    }
  }

  Reshaper reshaper_;
  std::optional<FieldPath> path_;
  bool keeps_empty_;
  bool takes_default_;
  Value item_{};
  Value index_{};
  std::tuple<uint64_t, uint32_t, int64_t> origin_;
  size_t repeated_ = 0;
};

}  // namespace

void add_split_array(Catalog& catalog) { catalog.add<SplitArray>(); }

}  // namespace graft::transforms
