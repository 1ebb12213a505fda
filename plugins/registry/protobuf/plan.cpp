// The only file that uses libprotobuf: it parses the schema and resolves its names.
#include "plan.hpp"

#include <absl/log/globals.h>
#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/support/base64.hpp"

namespace graft::registry::protobuf {
namespace {

namespace pb = google::protobuf;

// Keeps the first, and keeps libprotobuf from logging them.
struct Faults : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void RecordError(int line, pb::io::ColumnNumber column, absl::string_view message) override {
    if (first.empty()) first = fmt::format("line {}, column {}: {:.300}", line + 1, column + 1, message);
  }
  void RecordError(absl::string_view /*file*/, absl::string_view element, const pb::Message* /*descriptor*/,
                   ErrorLocation /*location*/, absl::string_view message) override {
    if (first.empty()) first = fmt::format("{:.100}: {:.300}", element, message);
  }

  std::string first;
};

class Files {
 public:
  Files() {
    // libprotobuf would write its own lines into the worker's log.
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
    // Options of unknown files then do no harm. A field of an unknown type is refused later.
    pool_.AllowUnknownDependencies();
  }

  const pb::FileDescriptor& add(const std::string& name, std::string_view content) {
    if (const auto* known = pool_.FindFileByName(name); known != nullptr && !known->is_placeholder()) return *known;
    pb::FileDescriptorProto file;
    ArenaStorage scratch;
    if (const auto bytes = decode_base64(content, scratch.arena())) {
      if (!file.ParseFromString(*bytes)) throw bad_record(fmt::format("{:.100} is no file descriptor", name));
    } else {
      pb::io::ArrayInputStream stream(content.data(), static_cast<int>(content.size()));
      pb::io::Tokenizer tokenizer(&stream, &faults_);
      pb::compiler::Parser parser;
      parser.RecordErrorsTo(&faults_);
      file.set_name(name);
      if (!parser.Parse(&tokenizer, &file) || !faults_.first.empty()) fail(name);
      file.clear_source_code_info();
    }
    file.set_name(name);
    return build(file);
  }

 private:
  const pb::FileDescriptor& build(const pb::FileDescriptorProto& file) {
    for (const std::string& name : file.dependency()) {
      if (pool_.FindFileByName(name) != nullptr) continue;
      if (const auto* own = pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
        pb::FileDescriptorProto copy;
        own->CopyTo(&copy);
        build(copy);
      } else if (const std::string content = built_in_file(name); !content.empty()) {
        add(name, content);
      }
    }
    const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(file, &faults_);
    if (built == nullptr) fail(file.name());
    return *built;
  }

  [[noreturn]] void fail(std::string_view name) const {
    throw bad_record(fmt::format("in {:.100}, {}", name, faults_.first));
  }

  Faults faults_;
  pb::DescriptorPool pool_;
};

const pb::Descriptor& chosen(const pb::FileDescriptor& file, const MessageChoice& choice) {
  const pb::Descriptor* message = file.pool()->FindMessageTypeByName(choice.name);
  if (message != nullptr && message->file() == &file) return *message;
  message = nullptr;
  for (const int64_t index : choice.indexes) {
    const int count = message == nullptr ? file.message_type_count() : message->nested_type_count();
    if (index < 0 || index >= count) throw bad_record("it has no message at the indexes that follow the id");
    message =
        message == nullptr ? file.message_type(static_cast<int>(index)) : message->nested_type(static_cast<int>(index));
  }
  return *message;
}

struct TypeFacts {
  Wire wire;
  uint32_t connect_type;
};

// From Type::float64 on.
constexpr std::array<TypeFacts, pb::FieldDescriptor::MAX_TYPE> type_facts{{
    {Wire::fixed64, GRAFT_SCHEMA_FLOAT64},
    {Wire::fixed32, GRAFT_SCHEMA_FLOAT32},
    {Wire::varint, GRAFT_SCHEMA_INT64},
    {Wire::varint, GRAFT_SCHEMA_INT64},
    {Wire::varint, GRAFT_SCHEMA_INT32},
    {Wire::fixed64, GRAFT_SCHEMA_INT64},
    {Wire::fixed32, GRAFT_SCHEMA_INT64},
    {Wire::varint, GRAFT_SCHEMA_BOOLEAN},
    {Wire::sized, GRAFT_SCHEMA_STRING},
    {Wire::group, GRAFT_SCHEMA_STRUCT},
    {Wire::sized, GRAFT_SCHEMA_STRUCT},
    {Wire::sized, GRAFT_SCHEMA_BYTES},
    {Wire::varint, GRAFT_SCHEMA_INT64},
    {Wire::varint, GRAFT_SCHEMA_INT32},
    {Wire::fixed32, GRAFT_SCHEMA_INT32},
    {Wire::fixed64, GRAFT_SCHEMA_INT64},
    {Wire::varint, GRAFT_SCHEMA_INT32},
    {Wire::varint, GRAFT_SCHEMA_INT64},
}};

// A schema may bring its own file for one of these names, so the fields are checked too.
Form form_of(const Message& found) {
  const auto is = [&](std::string_view name, std::initializer_list<Type> types) {
    const auto fits = [](const Field& field, Type type) {
      return field.type == type && !field.is_repeated && !field.has_presence;
    };
    return found.name == name && std::ranges::equal(found.fields, types, fits) &&
           found.fields.back().number == types.size();
  };
  using enum Type;
  if (is("google.protobuf.Timestamp", {int64, int32})) return Form::timestamp;
  if (is("google.type.Date", {int32, int32, int32})) return Form::date;
  if (is("google.type.TimeOfDay", {int32, int32, int32, int32})) return Form::time_of_day;
  if (is("confluent.type.Decimal", {bytes, uint32, int32})) return Form::decimal;
  return Form::plain;
}

bool is_wrapper(const pb::Descriptor& message) {
  return message.well_known_type() >= pb::Descriptor::WELLKNOWNTYPE_DOUBLEVALUE &&
         message.well_known_type() <= pb::Descriptor::WELLKNOWNTYPE_BOOLVALUE && message.field_count() == 1 &&
         message.field(0)->message_type() == nullptr && !message.field(0)->is_repeated() &&
         message.oneof_decl_count() == 0;
}

// Confluent's converter writes a map as a list of such messages.
bool is_entry(const pb::Descriptor& message) {
  const auto is_part = [&](int index, std::string_view name) {
    const pb::FieldDescriptor& field = *message.field(index);
    return field.name() == name && field.number() == index + 1 && field.real_containing_oneof() == nullptr;
  };
  return message.name().ends_with("Entry") && message.field_count() == 2 && is_part(0, "key") && is_part(1, "value");
}

class Compiler {
 public:
  Compiler(Plan& plan, Mapping mapping) : plan_(plan), mapping_(mapping), arena_(plan.storage.arena()) {}

  const Message& message(const pb::Descriptor& descriptor, int depth) {
    if (const auto found = messages_.find(&descriptor); found != messages_.end()) return *found->second;
    constexpr int longest_chain = 1000;
    if (depth > longest_chain) throw bad_record("its messages hold each other more than 1000 deep");
    if (descriptor.is_placeholder()) undefined(descriptor.full_name());
    Message& message = plan_.messages.emplace_back(arena_.copy(descriptor.full_name()));
    messages_[&descriptor] = &message;
    const Schema bare{.type = GRAFT_SCHEMA_STRUCT, .optional = 1, .name = text(message.name)};
    message.schema = schemas_.make(bare);

    std::vector<const pb::FieldDescriptor*> sorted;
    for (int index = 0; index < descriptor.field_count(); ++index) sorted.push_back(descriptor.field(index));
    std::ranges::sort(sorted, {}, &pb::FieldDescriptor::number);
    std::vector<Member> blanks;
    for (const auto* each : sorted) {
      Field& added = message.fields.emplace_back(field(*each, depth));
      message.names.add(added.name);
      message.has_required = message.has_required || added.is_required;
      blanks.push_back(member(added.name, blank_value(*each, added, descriptor.options().map_entry())));
    }
    const std::vector<Member> laid_out = lay_out(message, descriptor, sorted, blanks);
    message.blank = arena_.copy(laid_out);
    message.schema = struct_of(bare, laid_out);
    message.form = is_wrapper(descriptor) && (mapping_.has_wrappers || depth == 0) ? Form::wrapper : form_of(message);
    if (message.form != Form::plain) message.schema = schemas_.optional(schema_of_form(message));
    return message;
  }

 private:
  [[noreturn]] static void undefined(std::string_view name) {
    throw bad_record(fmt::format("the type {:.100} is not defined in it or in its references", name));
  }

  const Schema* struct_of(const Schema& bare, std::span<const Member> blanks) {
    std::vector<graft_field> described;
    for (const Member& each : blanks) described.push_back({each.name, each.value.schema});
    return schemas_.make(bare, described);
  }

  const Schema* schema_of_form(const Message& message) {
    if (message.form == Form::wrapper) return message.fields[0].schema;
    // Each value has a scale of its own.
    if (message.form == Form::decimal) return schemas_.decimal(0);
    return SchemaMaker::of_time(message.form == Form::date        ? GRAFT_DATE
                                : message.form == Form::timestamp ? GRAFT_LOCAL_DATE_TIME
                                                                  : GRAFT_LOCAL_TIME);
  }

  // Gives the message's members. A oneof is one of them, or as many as its branches.
  std::vector<Member> lay_out(Message& message, const pb::Descriptor& descriptor,
                              std::span<const pb::FieldDescriptor* const> sorted, std::span<const Member> blanks) {
    std::vector<Member> members;
    std::vector<std::vector<size_t>> branches(descriptor.real_oneof_decl_count());
    for (size_t index = 0; index < sorted.size(); ++index) {
      if (const auto* oneof = sorted[index]->real_containing_oneof()) {
        branches[oneof->index()].push_back(index);
      } else {
        message.fields[index].slot = members.size();
        members.push_back(blanks[index]);
      }
    }
    for (int index = 0; index < std::ssize(branches); ++index) {
      Oneof& oneof = message.oneofs.emplace_back(members.size());
      std::vector<Member> own;
      for (const size_t branch : branches[index]) {
        message.fields[branch].oneof = &oneof;
        message.fields[branch].slot = own.size();
        own.push_back(blanks[branch]);
      }
      oneof.blank = arena_.copy(own);
      std::string name(descriptor.oneof_decl(index)->name());
      if (mapping_.numbers_unions) name += fmt::format("_{}", index);
      while (!message.names.add(arena_.copy(name))) name += '_';
      if (mapping_.flattens_unions) {
        members.insert(members.end(), own.begin(), own.end());
        continue;
      }
      const Text type_name = text(arena_.copy("io.confluent.connect.protobuf.Union." + name));
      oneof.schema = struct_of({.type = GRAFT_SCHEMA_STRUCT, .optional = 1, .name = type_name}, own);
      members.push_back(member(arena_.copy(name), with_schema(null_value, oneof.schema)));
    }
    return members;
  }

  Field field(const pb::FieldDescriptor& descriptor, int depth) {
    auto [wire, connect_type] = type_facts[descriptor.type() - 1];
    Field field{arena_.copy(descriptor.name()),
                static_cast<uint32_t>(descriptor.number()),
                static_cast<Type>(descriptor.type()),
                wire,
                descriptor.is_repeated(),
                descriptor.is_packed(),
                descriptor.is_required(),
                descriptor.has_presence()};
    if (const pb::Descriptor* type = descriptor.message_type()) {
      field.message = &message(*type, depth + 1);
      // An entry that holds its own map is not complete yet, and stays a struct.
      field.is_map = field.is_repeated && wire == Wire::sized && is_entry(*type) && field.message->blank.size() == 2;
      return field;
    }
    if (descriptor.enum_type() != nullptr && !mapping_.reads_enums_as_numbers) {
      field.symbols = &symbols(*descriptor.enum_type());
      connect_type = GRAFT_SCHEMA_STRING;
    }
    field.schema = schemas_.make({.type = connect_type, .optional = field.is_required ? 0U : 1U});
    return field;
  }

  const Symbols& symbols(const pb::EnumDescriptor& descriptor) {
    if (const auto found = enums_.find(&descriptor); found != enums_.end()) return *found->second;
    if (descriptor.is_placeholder()) undefined(descriptor.full_name());
    Symbols& symbols = plan_.enums.emplace_back(arena_.copy(descriptor.name()));
    for (int index = 0; index < descriptor.value_count(); ++index) {
      const std::string_view name = arena_.copy(descriptor.value(index)->name());
      symbols.names.add(name);
      symbols.by_number.emplace(symbols.numbers.emplace_back(descriptor.value(index)->number()), name);
    }
    return *(enums_[&descriptor] = &symbols);
  }

  Value blank_value(const pb::FieldDescriptor& descriptor, const Field& field, bool is_in_entry) {
    const Schema* item = field.message != nullptr ? field.message->schema : field.schema;
    if (field.is_map) {
      const Schema* keys = field.message->blank[0].value.schema;
      const Field& key = field.message->fields[0];
      const bool is_by_text = (key.type == Type::string || key.symbols != nullptr) && !key.is_repeated;
      return with_schema(
          is_by_text ? make_map({}) : make_pairs({}),
          schemas_.make(
              {.type = GRAFT_SCHEMA_MAP, .optional = 1, .keys = keys, .items = field.message->blank[1].value.schema}));
    }
    if (field.is_repeated) {
      return with_schema(make_list({}), schemas_.make({.type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = item}));
    }
    const bool has_default =
        descriptor.has_default_value() && !field.is_required && descriptor.real_containing_oneof() == nullptr;
    const bool is_nullable = field.message != nullptr || (field.has_presence && !has_default && !is_in_entry);
    return with_schema(is_nullable ? null_value : default_of(descriptor, field), item);
  }

  Value default_of(const pb::FieldDescriptor& descriptor, const Field& field) const {
    using Kind = pb::FieldDescriptor;
    switch (descriptor.cpp_type()) {
      case Kind::CPPTYPE_INT32:
        return make_int(descriptor.default_value_int32());
      case Kind::CPPTYPE_INT64:
        return make_int(descriptor.default_value_int64());
      case Kind::CPPTYPE_UINT32:
        return make_int(descriptor.default_value_uint32());
      case Kind::CPPTYPE_UINT64:
        return from_unsigned(descriptor.default_value_uint64(), arena_);
      case Kind::CPPTYPE_DOUBLE:
        return make_float(descriptor.default_value_double());
      case Kind::CPPTYPE_FLOAT:
        return make_float(widen(descriptor.default_value_float()));
      case Kind::CPPTYPE_BOOL:
        return make_bool(descriptor.default_value_bool());
      case Kind::CPPTYPE_ENUM: {
        const int32_t number = descriptor.default_value_enum()->number();
        return field.symbols != nullptr ? make_string(field.symbols->by_number.at(number)) : make_int(number);
      }
      default: {
        const std::string_view content = arena_.copy(descriptor.default_value_string());
        return field.type == Type::bytes ? make_bytes(content) : make_string(checked_utf8(content));
      }
    }
  }

  Plan& plan_;
  Mapping mapping_;
  Arena arena_;
  SchemaMaker schemas_{arena_};
  std::unordered_map<const pb::Descriptor*, const Message*> messages_;
  std::unordered_map<const pb::EnumDescriptor*, const Symbols*> enums_;
};

}  // namespace

Plan::Plan(const SchemaSource& source, const MessageChoice& choice, Mapping mapping) {
  Files files;
  for (const NamedText& reference : source.references) files.add(reference.name, reference.text);
  const pb::Descriptor& root = chosen(files.add("the schema", source.text), choice);
  for (const auto* each = &root; each != nullptr; each = each->containing_type())
    indexes.insert(indexes.begin(), each->index());
  Compiler(*this, mapping).message(root, 0);
}

}  // namespace graft::registry::protobuf
