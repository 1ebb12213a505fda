// InsertHeader, DropHeaders and HeaderFrom.
#include "plugins/support/header_text.hpp"
#include "reshaper.hpp"

namespace graft::transforms {
namespace {

ArenaVector<Member> headers_with_room(size_t more, const Context& context) {
  const auto given = members(context.record.headers);
  ArenaVector<Member> headers(context.arena, given.size() + more);
  for (const Member& header : given) headers.push_back(header);
  return headers;
}

class InsertHeader : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.InsertHeader";
  static constexpr const char* doc = "Adds a fixed header.";

  static Options options() {
    return {Option::text("header", "Its name.").required(),
            Option::text("value.literal", "Its value, whose type is guessed. It is needed, but may be empty.")};
  }

  explicit InsertHeader(const Setup& setup)
      : Transform(setup),
        header_(member(setup.text("header"), guess_header(setup.text("value.literal"), storage_.arena()))) {
    if (!setup.is_set("value.literal")) setup.complain("value.literal", "is needed.");
  }

 private:
  void apply(const Context& context, Output<Record> output) override {
    auto headers = headers_with_room(1, context);
    headers.push_back(header_);
    Record record = context.record;
    record.headers = make_map(headers.span());
    output.add(record);
  }

  ArenaStorage storage_;
  Member header_;
};

class DropHeaders : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.DropHeaders";
  static constexpr const char* doc = "Removes headers.";

  static Options options() { return {Option::list("headers", "Their names.").required()}; }

  explicit DropHeaders(const Setup& setup) : Transform(setup), names_(setup.list("headers")) {
    require_items(setup, "headers");
  }

 private:
  void apply(const Context& context, Output<Record> output) override {
    const auto is_named = [&](const Member& header) { return std::ranges::contains(names_, view(header.name)); };
    Record record = context.record;
    if (std::ranges::any_of(members(record.headers), is_named)) {
      const auto all = context.arena.copy(members(record.headers));
      record.headers = make_map({all.begin(), std::ranges::remove_if(all, is_named).begin()});
    }
    output.add(record);
  }

  std::vector<std::string_view> names_;
};

class HeaderFrom : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.HeaderFrom";
  static constexpr const char* doc = "Copies or moves fields into headers.";

  static Options options() {
    return {Option::list("fields", "The fields.").required(),
            Option::list("headers", "A header's name for each field.").required(),
            Option::text("operation", "Whether the fields go or stay.").choices("move,copy").required(), syntax_option,
            null_option};
  }

  explicit HeaderFrom(const Setup& setup)
      : Transform(setup),
        paths_(field_paths(setup, "fields")),
        names_(setup.list("headers")),
        takes_default_(nulls_take_defaults(setup)) {
    require_items(setup, "fields");
    if (names_.size() != paths_.size()) setup.complain("headers", "must have as many items as \"fields\".");
    if (setup.text("operation") != "move") return;
    remover_.emplace(setup, Reshaper::Struct::becomes_required);
    for (const FieldPath& path : paths_) remover_->exclude(path);
  }

 private:
  void apply(const Context& context, Output<Record> output) override {
    Record record = context.record;
    Value& value = record.*part();
    refuse_null(value);
    auto headers = headers_with_room(paths_.size(), context);
    for (size_t index = 0; index < paths_.size(); ++index) {
      const Value field = paths_[index].read(value, takes_default_);
      // Under an optional parent, even a required field can be null.
      headers.push_back(member(names_[index], is_null(field) ? null_value : field));
    }
    record.headers = make_map(headers.span());
    if (remover_) value = remover_->apply(value, context);
    output.add(record);
  }

  std::vector<FieldPath> paths_;
  std::vector<std::string_view> names_;
  bool takes_default_;
  std::optional<Reshaper> remover_;
};

}  // namespace

void add_header_transforms(Catalog& catalog) {
  catalog.add<DropHeaders>();
  catalog.add_key_and_value<HeaderFrom>();
  catalog.add<InsertHeader>();
}

}  // namespace graft::transforms
