// The fields are those that configs and queries written for Confluent's quickstarts expect.
#include "quickstarts.hpp"

#include <fmt/format.h>

#include "plugins/support/schemas.hpp"

namespace graft::datagen {
namespace {

constexpr const Schema* int32 = &required_schema<GRAFT_SCHEMA_INT32>;
constexpr const Schema* int64 = &required_schema<GRAFT_SCHEMA_INT64>;
constexpr const Schema* real = &required_schema<GRAFT_SCHEMA_FLOAT64>;
constexpr const Schema* string = &required_schema<GRAFT_SCHEMA_STRING>;

constexpr graft_field field(std::string_view name, const Schema* schema) { return {text(name), schema}; }

constexpr Schema struct_schema(std::string_view name, std::span<const graft_field> fields) {
  return {.type = GRAFT_SCHEMA_STRUCT,
          .field_count = static_cast<uint32_t>(fields.size()),
          .fields = fields.data(),
          .name = text(name)};
}

int64_t between(const Draw& draw, int64_t low, int64_t high) {
  return std::uniform_int_distribution(low, high)(draw.random);
}
Value number(const Draw& draw, int64_t low, int64_t high) { return make_int(between(draw, low, high)); }
Value hundredths(const Draw& draw, int64_t low, int64_t high) {
  return make_float(static_cast<double>(between(draw, low, high)) / 100);
}
Value some_time(const Draw& draw) { return number(draw, 1'487'715'775'521, 1'519'273'364'600); }

// Starts again at the end of what an int32 holds.
Value serial32(const Draw& draw, int64_t first) { return make_int(draw.serial % INT32_MAX + first); }

Value spelt(const Draw& draw, std::string_view prefix, int64_t suffix) {
  return make_string(draw.arena.copy(fmt::format("{}{}", prefix, suffix)));
}
Value numbered(const Draw& draw, std::string_view prefix, int64_t highest, int64_t lowest = 1) {
  return spelt(draw, prefix, between(draw, lowest, highest));
}

Value one_of(const Draw& draw, std::initializer_list<std::string_view> choices) {
  return make_string(choices.begin()[between(draw, 0, std::ssize(choices) - 1)]);
}
Value some_town(const Draw& draw) { return one_of(draw, {"Ashford", "Birchvale", "Elmstead", "Oakmere", "Yewbridge"}); }

constexpr std::array user_fields{field("registertime", int64), field("userid", string), field("regionid", string),
                                 field("gender", string)};

Fields make_user(const Draw& draw) {
  return draw.arena.array({some_time(draw), numbered(draw, "User_", 9), numbered(draw, "Region_", 9),
                           one_of(draw, {"MALE", "FEMALE", "OTHER"})});
}

constexpr std::array pageview_fields{field("viewtime", int64), field("userid", string), field("pageid", string)};

Fields make_pageview(const Draw& draw) {
  return draw.arena.array(
      {make_int(draw.serial * 10 + 1), numbered(draw, "User_", 9), numbered(draw, "Page_", 99, 10)});
}

constexpr std::array address_fields{field("city", string), field("state", string), field("zipcode", int64)};
constexpr Schema address_schema = struct_schema("ksql.address", address_fields);
constexpr std::array order_fields{field("ordertime", int64), field("orderid", int32), field("itemid", string),
                                  field("orderunits", real), field("address", &address_schema)};

Fields make_order(const Draw& draw) {
  const std::array address{numbered(draw, "City_", 99), numbered(draw, "State_", 99), number(draw, 10'000, 99'999)};
  return draw.arena.array({some_time(draw), serial32(draw, 0), numbered(draw, "Item_", 999), hundredths(draw, 10, 1000),
                           make_struct(address_schema, address, draw.arena)});
}

constexpr std::array rating_fields{field("rating_id", int64), field("user_id", int32),     field("stars", int32),
                                   field("route_id", int32),  field("rating_time", int64), field("channel", string),
                                   field("message", string)};

Fields make_rating(const Draw& draw) {
  return draw.arena.array(
      {make_int(draw.serial + 1), number(draw, 1, 20), number(draw, 1, 5), number(draw, 1, 9999),
       make_int(draw.serial * 12 + 1), one_of(draw, {"web", "iOS", "android", "iOS-test"}),
       one_of(draw, {"left on time", "a long queue at the gate", "kind crew", "my bag came late"})});
}

constexpr std::array trade_fields{field("side", string), field("quantity", int32), field("symbol", string),
                                  field("price", int32), field("account", string), field("userid", string)};

Fields make_trade(const Draw& draw) {
  return draw.arena.array({one_of(draw, {"BUY", "SELL"}), number(draw, 1, 5000),
                           one_of(draw, {"XASH", "XELM", "XFIR", "XOAK", "XYEW"}), number(draw, 5, 1000),
                           numbered(draw, "Account_", 3), numbered(draw, "User_", 9)});
}

constexpr std::array click_fields{field("ip", string),     field("userid", int32), field("remote_user", string),
                                  field("time", string),   field("_time", int64),  field("request", string),
                                  field("status", string), field("bytes", string), field("referrer", string),
                                  field("agent", string)};

Fields make_click(const Draw& draw) {
  const int64_t time = draw.serial * 10 + 1;
  return draw.arena.array(
      {numbered(draw, "192.0.2.", 40), number(draw, 1, 40), make_string("-"), spelt(draw, "", time), make_int(time),
       one_of(draw, {"GET / HTTP/1.1", "GET /trees HTTP/1.1", "GET /trees/pear HTTP/1.1", "POST /basket HTTP/1.1"}),
       one_of(draw, {"200", "200", "200", "302", "404", "500"}), numbered(draw, "", 20'000, 200), make_string("-"),
       one_of(draw, {"Mozilla/5.0 (X11; Linux x86_64)", "Mozilla/5.0 (Android 14; Mobile)", "curl/8.5.0"})});
}

constexpr std::array code_fields{field("code", int32), field("definition", string)};

Fields make_code(const Draw& draw) {
  constexpr std::array<std::pair<int, std::string_view>, 4> codes{
      {{200, "OK"}, {302, "Found"}, {404, "Not Found"}, {500, "Internal Server Error"}}};
  const auto& [code, definition] = codes[draw.serial % std::ssize(codes)];
  return draw.arena.array({make_int(code), make_string(definition)});
}

constexpr std::array visitor_fields{
    field("user_id", int32),    field("username", string), field("registered_at", int64), field("first_name", string),
    field("last_name", string), field("city", string),     field("level", string)};

Fields make_visitor(const Draw& draw) {
  return draw.arena.array({serial32(draw, 1), spelt(draw, "visitor_", draw.serial + 1), some_time(draw),
                           numbered(draw, "First_", 20), numbered(draw, "Last_", 20), some_town(draw),
                           one_of(draw, {"Silver", "Gold", "Platinum"})});
}

constexpr std::array inventory_fields{field("id", int64), field("quantity", int64), field("productid", int64)};

Fields make_inventory(const Draw& draw) {
  return draw.arena.array({make_int(draw.serial), number(draw, 0, 500), make_int(draw.serial)});
}

constexpr std::array product_fields{field("id", int64), field("name", string), field("description", string),
                                    field("price", real)};

Fields make_product(const Draw& draw) {
  return draw.arena.array({make_int(draw.serial), spelt(draw, "Product_", draw.serial),
                           one_of(draw, {"bare root", "potted", "seeds", "cuttings"}), hundredths(draw, 100, 20'000)});
}

constexpr std::array transaction_fields{field("transaction_id", int64), field("card_id", int64),
                                        field("user_id", string), field("purchase_id", int64),
                                        field("store_id", int32)};

Fields make_transaction(const Draw& draw) {
  return draw.arena.array({make_int(draw.serial + 1), number(draw, 1, 24), numbered(draw, "User_", 9),
                           make_int(draw.serial), number(draw, 1, 7)});
}

constexpr std::array store_fields{field("store_id", int32), field("city", string), field("state", string)};

Fields make_store(const Draw& draw) {
  const int64_t id = draw.serial % 7 + 1;
  return draw.arena.array({make_int(id), spelt(draw, "City_", id), spelt(draw, "State_", id % 3 + 1)});
}

constexpr auto all = std::to_array<Quickstart>({
    {"users", "userid", struct_schema("ksql.users", user_fields), &make_user},
    {"pageviews", "viewtime", struct_schema("ksql.pageviews", pageview_fields), &make_pageview},
    {"orders", "orderid", struct_schema("ksql.orders", order_fields), &make_order},
    {"ratings", "rating_id", struct_schema("ksql.ratings", rating_fields), &make_rating},
    {"stock_trades", "symbol", struct_schema("ksql.StockTrade", trade_fields), &make_trade},
    {"clickstream", "ip", struct_schema("clickstream.events", click_fields), &make_click},
    {"clickstream_codes", "code", struct_schema("clickstream.codes", code_fields), &make_code},
    {"clickstream_users", "user_id", struct_schema("clickstream.users", visitor_fields), &make_visitor},
    {"inventory", "id", struct_schema("ksql.inventory", inventory_fields), &make_inventory},
    {"product", "id", struct_schema("ksql.product", product_fields), &make_product},
    {"transactions", "transaction_id", struct_schema("datagen.example.transactions", transaction_fields),
     &make_transaction},
    {"stores", "store_id", struct_schema("datagen.example.stores", store_fields), &make_store},
});

}  // namespace

Value make_struct(const Schema& schema, Fields values, Arena arena) {
  const auto members = arena.allocate<Member>(values.size());
  std::ranges::transform(fields(schema), values, members.begin(), [](graft_field each, const Value& value) {
    return Member{each.name, with_schema(value, each.schema)};
  });
  return with_schema(make_map(members), &schema);
}

std::span<const Quickstart> quickstarts() { return all; }

}  // namespace graft::datagen
