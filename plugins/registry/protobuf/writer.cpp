#include "plan.hpp"
#include "plugins/registry/mapping/scalars.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::registry::protobuf {
namespace {

uint64_t to_unsigned(const Value& value) {
  if (value.kind != GRAFT_DECIMAL) return to_integer(value, 0);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(view(value).begin(), view(value).end(), number);
  if (error != std::errc() || end != view(value).end()) refuse_kind(value, "an unsigned integer");
  return number;
}

int32_t to_int32(const Value& value) { return static_cast<int32_t>(to_integer(value, INT32_MIN, INT32_MAX)); }
uint32_t to_uint32(const Value& value) { return static_cast<uint32_t>(to_integer(value, 0, UINT32_MAX)); }

int32_t to_symbol(const Symbols* symbols, const Value& value) {
  if (symbols == nullptr || value.kind != GRAFT_STRING) return to_int32(value);
  const size_t place = symbols->names.find(view(value));
  if (place == FieldNames::none) refuse("a string is none of its enum's symbols");
  return symbols->numbers[place];
}

constexpr size_t longest_number = 1 + longest_varint;

// A field below 16, which is left out if it is zero.
[[gnu::always_inline]] inline char* put_number(char* at, uint32_t field, int64_t number) {
  if (number == 0) return at;
  *at = static_cast<char>(tag_of(field, Wire::varint));
  return put_varint(at + 1, number);
}

bool is_short_text(const Value& value) {
  return value.kind == GRAFT_STRING && value.size > 0 && value.size <= short_key_size;
}

[[gnu::always_inline]] inline char* put_text(char* at, uint32_t field, const Value& short_text) {
  *at = static_cast<char>(tag_of(field, Wire::sized));
  return put_short_key(at + 1, short_text.size, view(short_text));
}

class Writer {
 public:
  Writer(std::string& out, Arena arena) : out_(out), arena_(arena) {}

  void message(const Message& type, const Value& value) {
    if (type.form != Form::plain && value.kind != GRAFT_MAP) return meaning(type, value);
    const auto is_named = [](const Member& each, const Field& field) { return view(each.name) == field.name; };
    const bool is_in_order =
        value.kind == GRAFT_MAP && type.oneofs.empty() && std::ranges::equal(members(value), type.fields, is_named);
    const auto arranged = is_in_order ? std::span<const Value*>() : type.names.arrange(value, false, arena_);
    if (!type.oneofs.empty()) spread_oneofs(type, arranged);
    for (size_t index = 0; index < type.fields.size(); ++index) {
      const Value* given = is_in_order ? &value.as.members[index].value : arranged[index];
      within(type.fields[index].name, [&] { field(type.fields[index], given != nullptr ? *given : null_value); });
    }
  }

 private:
  // A branch may be given by itself, or in the struct of its oneof.
  void spread_oneofs(const Message& type, std::span<const Value*> arranged) const {
    const auto is_given = [](const Value* value) { return value != nullptr && !is_null(*value); };
    for (size_t index = 0; index < type.oneofs.size(); ++index) {
      const Value* holder = arranged[type.fields.size() + index];
      const auto inner = is_given(holder) ? type.names.arrange(*holder, false, arena_) : arranged;
      size_t count = 0;
      for (size_t place = 0; place < type.fields.size(); ++place) {
        if (is_given(inner[place])) arranged[place] = inner[place];
        if (type.fields[place].oneof == &type.oneofs[index] && is_given(arranged[place]) && ++count > 1) {
          within(type.fields[place].name, [] { refuse("another branch of its oneof is set too"); });
        }
      }
    }
  }

  void field(const Field& field, const Value& value) {
    if (is_null(value)) {
      if (field.is_required) refuse("a required field is missing");
    } else if (field.is_repeated) {
      repeated(field, value);
    } else {
      const size_t start = out_.size();
      const size_t content = item(field, value);
      if (field.has_presence || out_.data()[content] != 0) return;
      const auto is_zero = [](char byte) { return byte == 0; };
      if (std::all_of(out_.data() + content, out_.data() + out_.size(), is_zero)) out_.truncate(start);
    }
  }

  [[gnu::always_inline]] void timestamp(const graft_moment& moment) {
    out_.up_to(1 + 2 * longest_number, [&](char* length) {
      char* end = put_number(put_number(length + 1, 1, moment.seconds), 2, moment.nanos);
      *length = static_cast<char>(end - length - 1);
      return end;
    });
  }

  // Of an entry, whose tags take one byte. False if it is something else.
  [[gnu::always_inline]] bool short_text(const Field& part, const Value& value) {
    if (part.type != Type::string || part.is_repeated || !is_short_text(value)) return false;
    out_.up_to(2 + short_key_size, [&](char* at) { return put_text(at, part.number, value); });
    return true;
  }

  // An entry of a short text and an integer, whose length takes one byte. False if it is another.
  [[gnu::always_inline]] bool small_entry(const Field& map, const Field& contents, const Value& key,
                                          const Value& content) {
    if (!is_short_text(key) || content.kind != GRAFT_INT) return false;
    const int64_t number = content.as.integer;
    if (number == 0 || (contents.type == Type::int32 && !std::in_range<int32_t>(number))) return false;
    out_.up_to(longest_varint + 3 + short_key_size + longest_number, [&](char* at) {
      char* const length = put_varint(at, tag_of(map.number, Wire::sized));
      char* const end = put_number(put_text(length + 1, 1, key), 2, number);
      *length = static_cast<char>(end - length - 1);
      return end;
    });
    return true;
  }

  void repeated(const Field& field, const Value& value) {
    if (field.is_map && value.kind != GRAFT_LIST) {
      const Field &keys = field.message->fields[0], &contents = field.message->fields[1];
      const bool has_integers = keys.type == Type::string && !keys.is_repeated && !contents.is_repeated &&
                                (contents.type == Type::int32 || contents.type == Type::int64);
      for_each_entry(value, [&](const Value& key, const Value& content) {
        if (has_integers && small_entry(field, contents, key, content)) return;
        tag(field, Wire::sized);
        sized([&] {
          if (!short_text(keys, key)) this->field(keys, key);
          if (!short_text(contents, content)) this->field(contents, content);
        });
      });
    } else if (field.is_packed && !items(value).empty()) {
      tag(field, Wire::sized);
      sized([&] { for_each_item(value, [&](const Value& each) { scalar(field, each); }); });
    } else {
      for_each_item(value, [&](const Value& each) { item(field, each); });
    }
  }

  // Gives where the content starts.
  [[gnu::always_inline]] size_t item(const Field& field, const Value& value) {
    tag(field, field.wire);
    const size_t content = out_.size();
    if (field.message == nullptr) {
      scalar(field, value);
    } else if (field.wire == Wire::sized && field.message->form == Form::timestamp &&
               value.kind == GRAFT_LOCAL_DATE_TIME) {
      timestamp(*value.as.moment);
    } else if (field.wire == Wire::sized) {
      sized([&] { message(*field.message, value); });
    } else {
      message(*field.message, value);
      tag(field, Wire::end_of_group);
    }
    return content;
  }

  [[gnu::always_inline]] void tag(const Field& field, Wire wire) { out_.varint(tag_of(field.number, wire)); }

  // Most lengths take the one byte that is left for them.
  template <class Body>
  void sized(Body body) {
    out_.byte('\0');
    const size_t start = out_.size();
    body();
    const size_t size = out_.size() - start;
    if (const size_t more = varint_size(size) - 1) {
      out_.extend(more);
      std::memmove(out_.data() + start + more, out_.data() + start, size);
    }
    put_varint(out_.data() + start - 1, size);
  }

  void bytes(std::string_view content) {
    out_.varint(content.size());
    out_.bytes(content);
  }

  [[gnu::always_inline]] void scalar(const Field& field, const Value& value) {
    switch (field.type) {
      case Type::string:
        return bytes(value.kind == GRAFT_STRING ? view(value) : to_text(value, arena_));
      case Type::bytes:
        return bytes(to_bytes(value));
      case Type::float64:
        return out_.fixed(to_double(value));
      case Type::float32:
        return out_.fixed(to_float(value));
      case Type::boolean:
        return out_.byte(to_bool(value) ? 1 : 0);
      case Type::int32:
        return out_.varint(to_int32(value));
      case Type::uint32:
        return out_.varint(to_uint32(value));
      case Type::uint64:
        return out_.varint(to_unsigned(value));
      case Type::sint32:
        return out_.varint(zigzag(to_int32(value)));
      case Type::sint64:
        return out_.varint(zigzag(to_integer(value)));
      case Type::fixed32:
        return out_.fixed(to_uint32(value));
      case Type::fixed64:
        return out_.fixed(to_unsigned(value));
      case Type::sfixed32:
        return out_.fixed(to_int32(value));
      case Type::sfixed64:
        return out_.fixed(to_integer(value));
      case Type::enumeration:
        return out_.varint(to_symbol(field.symbols, value));
      default:
        return out_.varint(to_integer(value));
    }
  }

  // The fields from 1 on.
  [[gnu::always_inline]] void numbers(std::initializer_list<int64_t> all) {
    out_.up_to(all.size() * longest_number, [&](char* at) {
      for (uint32_t field = 1; const int64_t number : all) at = put_number(at, field++, number);
      return at;
    });
  }

  void meaning(const Message& type, const Value& value) {
    const auto as_time = [&](TimeUnit unit) {
      return unit.matches(value) ? value : unit.value_of(unit.count_of(value), arena_);
    };
    switch (type.form) {
      case Form::timestamp: {
        const graft_moment& moment = *as_time({GRAFT_LOCAL_DATE_TIME}).as.moment;
        return numbers({moment.seconds, moment.nanos});
      }
      case Form::date: {
        constexpr int64_t first_day = -719'162;
        constexpr int64_t last_day = 2'932'896;
        const int64_t days = as_time({GRAFT_DATE}).as.integer;
        if (days < first_day || days > last_day) refuse("a date is not in the years 1 to 9999");
        const std::chrono::year_month_day day(std::chrono::sys_days{std::chrono::days(days)});
        return numbers({int{day.year()}, unsigned{day.month()}, unsigned{day.day()}});
      }
      case Form::time_of_day: {
        const auto [seconds, nanos] = std::div(as_time({GRAFT_LOCAL_TIME}).as.integer, nanos_per_second);
        return numbers({seconds / 3600, seconds / 60 % 60, seconds % 60, nanos});
      }
      case Form::decimal: {
        const std::string_view digits = value.kind == GRAFT_DECIMAL ? view(value) : arena_.copy(to_decimal(value));
        const int64_t scale = decimal_scale(digits);
        tag(type.fields[0], Wire::sized);
        bytes(decimal_to_bytes(digits, scale));
        return numbers({0, 0, scale});
      }
      default:
        if (is_null(value)) refuse_kind(value, "a scalar");
        return field(type.fields[0], value);
    }
  }

  Appender out_;
  Arena arena_;
};

}  // namespace

void write(const Message& message, const Value& value, std::string& out, Arena arena) {
  Writer(out, arena).message(message, value);
}

}  // namespace graft::registry::protobuf
