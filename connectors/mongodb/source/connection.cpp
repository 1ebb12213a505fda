#include "connection.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "plugins/support/json.hpp"

namespace graft::mongodb {
namespace {

// The driver would leave a file of counters in /dev/shm, and log parts of a URI.
[[gnu::constructor]] void quieten_driver() {
  setenv("MONGOC_DISABLE_SHM", "1", 0);
  mongoc_init();
  mongoc_log_set_handler(nullptr, nullptr);
}

enum ServerCode : uint16_t {
  host_unreachable = 6,
  host_not_found = 7,
  cursor_not_found = 43,
  max_time_expired = 50,
  stale_shard_version = 63,
  network_timeout = 89,
  shutdown_in_progress = 91,
  no_server_for_read_preference = 133,
  majority_not_available_yet = 134,
  capped_position_lost = 136,
  stale_epoch = 150,
  query_plan_killed = 175,
  primary_stepped_down = 189,
  key_not_found = 211,
  retry_change_stream = 234,
  cursor_killed = 237,
  exceeded_time_limit = 262,
  change_stream_fatal = 280,
  history_lost = 286,
  socket_exception = 9001,
  not_writable_primary = 10107,
  interrupted_at_shutdown = 11600,
  interrupted = 11601,
  interrupted_by_election = 11602,
  stale_config = 13388,
  not_primary = 13435,
  not_primary_or_secondary = 13436,
};

constexpr std::array passing_codes{host_unreachable,
                                   host_not_found,
                                   cursor_not_found,
                                   max_time_expired,
                                   stale_shard_version,
                                   network_timeout,
                                   shutdown_in_progress,
                                   no_server_for_read_preference,
                                   majority_not_available_yet,
                                   capped_position_lost,
                                   stale_epoch,
                                   query_plan_killed,
                                   primary_stepped_down,
                                   key_not_found,
                                   retry_change_stream,
                                   cursor_killed,
                                   exceeded_time_limit,
                                   socket_exception,
                                   not_writable_primary,
                                   interrupted_at_shutdown,
                                   interrupted,
                                   interrupted_by_election,
                                   stale_config,
                                   not_primary,
                                   not_primary_or_secondary};

bool mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return message.contains(phrase); });
}

Error failure(const bson_error_t& error, const bson_t* reply = nullptr) {
  const std::string_view message = static_cast<const char*>(error.message);
  const auto outage = [&] { return retry(fmt::format("MongoDB is not available: {}", message)); };
  if (error.domain == MONGOC_ERROR_CLIENT && error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE) {
    // The driver gives this code to whatever goes wrong while it logs in.
    if (mentions(message, {"Failed to send", "Failed to read", "socket", "shutdown", "nterrupted"})) return outage();
    return fatal(fmt::format("MongoDB refused the login: {}", message));
  }
  if (error.domain == MONGOC_ERROR_STREAM || error.domain == MONGOC_ERROR_SERVER_SELECTION) {
    if (!mentions(message, {"certificate"})) return outage();
    return fatal(fmt::format("no TLS connection to MongoDB: {}", message));
  }
  if (error.domain != MONGOC_ERROR_SERVER) return fatal(fmt::format("cannot use MongoDB: {}", message));
  if (error.code == history_lost || error.code == change_stream_fatal) {
    return fatal(fmt::format(
        "the resume point is lost, so changes would be missed. To start over, empty the graph of these documents and "
        "reset the connector's offsets. MongoDB said: {} (code {})",
        message, error.code));
  }
  const bool is_resumable = reply != nullptr && mongoc_error_has_label(reply, "ResumableChangeStreamError");
  if (is_resumable || std::ranges::contains(passing_codes, error.code)) return outage();
  return fatal(fmt::format("MongoDB refused: {} (code {})", message, error.code));
}

}  // namespace

Uri read_uri(const Settings& settings) {
  const auto terminated = [&](std::string_view key) { return std::string(settings.text(key)); };
  Uri uri(mongoc_uri_new_with_error(terminated("uri").c_str(), nullptr));
  if (!uri) {
    // The driver's reason may quote a password.
    settings.complain("uri", "is not a connection string such as mongodb://host:27017/?replicaSet=name");
    return uri;
  }
  if (settings.is_set("username")) mongoc_uri_set_username(uri.get(), terminated("username").c_str());
  if (settings.is_set("password")) mongoc_uri_set_password(uri.get(), terminated("password").c_str());
  if (mongoc_uri_get_appname(uri.get()) == nullptr) mongoc_uri_set_appname(uri.get(), "graft");
  return uri;
}

Connection::Connection(const mongoc_uri_t& uri) {
  bson_error_t error{};
  client_.reset(mongoc_client_new_from_uri_with_error(&uri, &error));
  if (!client_) throw failure(error);
  mongoc_client_set_error_api(client_.get(), MONGOC_ERROR_API_VERSION_2);

  // A cursor belongs to one server and one session.
  const Owned<mongoc_server_description_t, mongoc_server_description_destroy> primary(
      mongoc_client_select_server(client_.get(), true, nullptr, &error));
  if (!primary) throw failure(error);
  BSON_APPEND_INT32(routing_.get(), "serverId", static_cast<int32_t>(mongoc_server_description_id(primary.get())));
  const Owned<mongoc_session_opt_t, mongoc_session_opts_destroy> options(mongoc_session_opts_new());
  mongoc_session_opts_set_causal_consistency(options.get(), false);
  session_.reset(mongoc_client_start_session(client_.get(), options.get(), &error));
  // A member that is still starting may not offer sessions yet.
  if (!session_ && error.domain == MONGOC_ERROR_CLIENT) error.domain = MONGOC_ERROR_SERVER_SELECTION;
  if (!session_ || !mongoc_client_session_append(session_.get(), routing_.get(), &error)) throw failure(error);
}

Bson Connection::run(const std::string& database, const std::string& command) {
  const Bson parsed = parse_bson(command);
  if (!parsed) throw fatal("a stored offset or a pipeline does not make a command that MongoDB could read");
  bson_t reply;
  bson_error_t error{};
  const bool is_done = mongoc_client_command_with_opts(client_.get(), database.c_str(), parsed.get(), nullptr,
                                                       routing_.get(), &reply, &error);
  Bson kept(bson_copy(&reply));
  bson_destroy(&reply);
  if (!is_done) throw failure(error, kept.get());
  return kept;
}

Bson Connection::open(const std::string& database, const std::string& command) {
  return follow(run(database, command));
}

Bson Connection::more(std::string_view options) {
  const size_t dot = cursor_namespace_.find('.');
  return follow(run(cursor_namespace_.substr(0, dot),
                    fmt::format(R"({{"getMore": {{"$numberLong": "{}"}}, "collection": {}{}}})", cursor_,
                                json_string(std::string_view(cursor_namespace_).substr(dot + 1)), options)));
}

Bson Connection::follow(Bson reply) {
  const auto id = element_at(*reply, "cursor.id");
  if (!id || !batch_in(*reply)) throw fatal("MongoDB's reply has no cursor");
  cursor_ = bson_iter_as_int64(&*id);
  cursor_namespace_ = string_in(element_at(*reply, "cursor.ns"));
  return reply;
}

std::optional<bson_iter_t> batch_in(const bson_t& reply) {
  const auto next = element_at(reply, "cursor.nextBatch");
  return next ? next : element_at(reply, "cursor.firstBatch");
}

std::string json_string(std::string_view text) { return to_json(make_string(text)); }

}  // namespace graft::mongodb
