#include "core/preview/tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidjson/memorystream.h>

#include "core/base/json.hpp"
#include "core/base/json_fault.hpp"
#include "core/base/regex.hpp"
#include "core/base/text.hpp"
#include "core/config/yaml.hpp"

namespace graft::core::preview {
namespace {

// Beyond what a converter takes, so that its refusal can be previewed.
constexpr size_t deepest = 200;

using Use = std::function<void(Tree&&)>;

class JsonReader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonReader> {
 public:
  JsonReader(std::string_view text, bool opens_lists, const Use& use)
      : text_(text), stream_(text.data(), text.size()), opens_lists_(opens_lists), use_(use) {}

  void read_all() {
    constexpr unsigned flags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseValidateEncodingFlag |
                               rapidjson::kParseNumbersAsStringsFlag;
    rapidjson::Reader reader;
    for (rapidjson::SkipWhitespace(stream_); stream_.Tell() < text_.size(); rapidjson::SkipWhitespace(stream_)) {
      if (!reader.Parse<flags>(stream_, *this)) {
        refuse_json(text_, reader.GetErrorOffset(), reader.GetParseErrorCode());
      }
    }
  }

  bool Null() { return add(start(Tree::null)); }
  bool Bool(bool truth) { return add(start(Tree::literal, truth ? "true" : "false")); }
  bool RawNumber(const char* digits, unsigned size, bool) { return add(start(Tree::literal, {digits, size})); }
  bool String(const char* content, unsigned size, bool) { return add(start(Tree::string, {content, size})); }
  bool Key(const char* name, unsigned size, bool) {
    name_.assign(name, size);
    return true;
  }
  bool StartObject() { return open(Tree::map); }
  bool StartArray() { return open(Tree::list); }
  bool EndObject(unsigned) { return close(); }
  bool EndArray(unsigned) { return close(); }

 private:
  Tree start(Tree::Kind kind, std::string_view content = {}) {
    for (; counted_ < stream_.Tell(); ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return {kind, line_, std::exchange(name_, ""), std::string(content)};
  }

  bool open(Tree::Kind kind) {
    open_.push_back(start(kind));
    if (open_.size() > deepest) open_.back().refuse("it nests too deeply");
    return true;
  }

  bool close() {
    const bool was_opened = is_in_opened_list();
    Tree closed = std::move(open_.back());
    open_.pop_back();
    return was_opened || add(std::move(closed));
  }

  bool add(Tree&& tree) {
    if (open_.empty() || is_in_opened_list()) {
      use_(std::move(tree));
    } else {
      open_.back().children.push_back(std::move(tree));
    }
    return true;
  }

  bool is_in_opened_list() const { return opens_lists_ && open_.size() == 1 && open_[0].kind == Tree::list; }

  std::string_view text_;
  rapidjson::MemoryStream stream_;
  bool opens_lists_;
  const Use& use_;
  std::vector<Tree> open_;
  std::string name_;
  size_t counted_ = 0;
  int line_ = 1;
};

// `room` runs out when aliases make a small text stand for a vast one.
Tree from_yaml(const YAML::Node& node, size_t depth, int64_t& room) {
  static const Regex number(R"(-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)");
  Tree tree{Tree::null, node.Mark().line + 1};
  room -= 8 + std::ssize(node.Scalar());
  if (room < 0 || depth > deepest) tree.refuse("it nests too deeply or expands too far");
  if (node.IsScalar()) {
    const std::string word = lower(node.Scalar());
    const bool is_literal = node.Tag() == "?" && (word == "true" || word == "false" || number.matches(word));
    tree.kind = is_literal ? Tree::literal : Tree::string;
    tree.text = is_literal ? word : node.Scalar();
  } else if (node.IsSequence()) {
    tree.kind = Tree::list;
    for (const YAML::Node& item : node) tree.children.push_back(from_yaml(item, depth + 1, room));
  } else if (node.IsMap()) {
    tree.kind = Tree::map;
    for (const auto& entry : node) {
      if (!entry.first.IsScalar()) throw YAML::Exception(entry.first.Mark(), "expected a name; put quotes around it");
      Tree& member = tree.children.emplace_back(from_yaml(entry.second, depth + 1, room));
      member.name = entry.first.Scalar();
      room -= std::ssize(member.name);
      if (member.kind != Tree::list) member.line = entry.first.Mark().line + 1;
    }
  }
  return tree;
}

void read(std::string_view text, Syntax syntax, bool opens_lists, const Use& use) {
  if (syntax == Syntax::json) return JsonReader(text, opens_lists, use).read_all();
  read_yaml(text, [&](const std::vector<YAML::Node>& documents) {
    int64_t room = 1'000'000 + (std::ssize(text) * 8);
    for (const YAML::Node& document : documents) {
      if (opens_lists && document.IsSequence()) {
        for (const YAML::Node& item : document) use(from_yaml(item, 0, room));
      } else if (!document.IsNull()) {
        use(from_yaml(document, 0, room));
      }
    }
  });
}

void write(JsonWriter& json, const Tree& tree) {
  switch (tree.kind) {
    case Tree::null:
      return json.null();
    case Tree::literal:
      return json.raw(tree.text);
    case Tree::string:
      return json.value(tree.text);
    case Tree::list:
      return json.array(tree.children, [&](const Tree& item) { write(json, item); });
    case Tree::map:
      return json.object([&] {
        for (const Tree& member : tree.children) write(json.key(member.name), member);
      });
  }
}

}  // namespace

const Tree* Tree::find(std::string_view member) const {
  const auto found = std::ranges::find(children, member, &Tree::name);
  return found == children.end() ? nullptr : &*found;
}

std::string Tree::json() const {
  JsonWriter writer;
  write(writer, *this);
  return writer.text();
}

void Tree::refuse(std::string_view fault) const {
  throw std::invalid_argument(fmt::format("line {}: {}", line, fault));
}

const std::string& Tree::scalar() const {
  if (kind != string && kind != literal) refuse(fmt::format("{} must be text", name.empty() ? "this item" : name));
  return text;
}

const std::vector<Tree>& Tree::items() const {
  if (kind != list && kind != null) refuse(fmt::format("{} must be a list", name));
  return children;
}

void Tree::allow_only(const std::vector<std::string>& names) const {
  if (kind != map) refuse(fmt::format("expected a map of {}", fmt::join(names, ", ")));
  for (const Tree& member : children) {
    if (!std::ranges::contains(names, member.name)) {
      member.refuse(
          fmt::format("\"{}\" is none of {}.{}", member.name, fmt::join(names, ", "), suggestion(member.name, names)));
    }
    if (find(member.name) != &member) member.refuse(fmt::format("\"{}\" is set twice", member.name));
  }
}

Syntax syntax_of(std::string_view text, const std::filesystem::path& path) {
  const std::string ending = lower(path.extension().string());
  if (ending == ".yaml" || ending == ".yml") return Syntax::yaml;
  return ending.contains("json") || trim(text).find_first_of("{[\"") == 0 ? Syntax::json : Syntax::yaml;
}

Tree read_tree(std::string_view text, Syntax syntax) {
  std::optional<Tree> only;
  read(text, syntax, false, [&](Tree&& tree) {
    if (only) tree.refuse("a second document starts here");
    only = std::move(tree);
  });
  if (!only) throw std::invalid_argument("it is empty");
  return *std::move(only);
}

void read_each(std::string_view text, Syntax syntax, const std::function<void(const Tree&)>& use) {
  read(text, syntax, true, use);
}

}  // namespace graft::core::preview
