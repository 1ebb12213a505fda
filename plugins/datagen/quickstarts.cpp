#include "quickstarts.hpp"

#include <fmt/format.h>

#include "plugins/support/schemas.hpp"

namespace graft::datagen {
namespace {

constexpr const Schema* int64_schema = &required_schema<GRAFT_SCHEMA_INT64>;
constexpr const Schema* string_schema = &required_schema<GRAFT_SCHEMA_STRING>;

constexpr Schema struct_schema(std::string_view name, std::span<const graft_field> fields) {
  return {.type = GRAFT_SCHEMA_STRUCT,
          .field_count = static_cast<uint32_t>(fields.size()),
          .fields = fields.data(),
          .name = text(name)};
}

int64_t between(Random& random, int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); }

Value numbered(Random& random, std::string_view prefix, int64_t highest, Arena arena) {
  return make_string(arena.copy(fmt::format("{}{}", prefix, between(random, 1, highest))));
}

Value one_of(Random& random, std::initializer_list<std::string_view> choices) {
  return make_string(choices.begin()[between(random, 0, std::ssize(choices) - 1)]);
}

constexpr std::array<graft_field, 4> user_fields{{
    {text("registertime"), int64_schema},
    {text("userid"), string_schema},
    {text("regionid"), string_schema},
    {text("gender"), string_schema},
}};
constexpr Schema user_schema = struct_schema("ksql.users", user_fields);

std::span<const Value> make_user(Random& random, Arena arena) {
  return arena.array({make_int(between(random, 1'487'715'775'521, 1'519'273'364'600)),
                      numbered(random, "User_", 9, arena), numbered(random, "Region_", 9, arena),
                      one_of(random, {"MALE", "FEMALE", "OTHER"})});
}

}  // namespace

std::span<const Quickstart> quickstarts() {
  static constexpr std::array<Quickstart, 1> all{{{"users", "userid", &user_schema, &make_user}}};
  return all;
}

}  // namespace graft::datagen
