#include "core/cli/remote/client.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/documents.hpp"

namespace graft::core {
namespace {

constexpr size_t longest_reply = size_t{256} << 20;

struct Setting {
  const char* option;
  const char* variable;
  const char* help;
};
constexpr Setting url_setting{"--url", "GRAFT_URL", "The worker, if not http://127.0.0.1:8083"};
constexpr Setting user_setting{"--user", "GRAFT_USER", "The user, for basic authentication"};
constexpr Setting password_setting{"--password-file", "GRAFT_PASSWORD", "A file with the user's password"};
constexpr Setting token_setting{"--token-file", "GRAFT_TOKEN", "A file with a bearer token"};
constexpr Setting authority_setting{"--ca-file", "GRAFT_CA_FILE", "PEM authorities to trust instead of the system's"};
constexpr std::array settings{url_setting, user_setting, password_setting, token_setting, authority_setting};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string value_of(const Setting& setting, const Arguments& arguments) {
  return std::string(trim(arguments.has(setting.option) ? arguments.text(setting.option) : variable(setting.variable)));
}

// The option names a file, so that the secret shows in no list of processes.
std::string secret_of(const Setting& setting, const Arguments& arguments) {
  const bool is_in_file = arguments.has(setting.option);
  const std::string content = is_in_file ? read_file(arguments.text(setting.option)) : variable(setting.variable);
  const std::string secret(trim(typed_text(content)));
  if (printable(secret) != secret) {
    throw std::runtime_error(
        fmt::format("{} must hold one line of text", is_in_file ? setting.option : setting.variable));
  }
  return secret;
}

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* raw = nullptr;
  curl_url_get(url, part, &raw, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owned(raw, curl_free);
  return raw == nullptr ? "" : raw;
}

size_t collect(const char* data, size_t /*one*/, size_t size, void* reply) {
  std::string& text = *static_cast<std::string*>(reply);
  if (text.size() + size > longest_reply) return 0;
  text.append(data, size);
  return size;
}

CommandError refusal(long status, std::string_view message) {
  if (status == 401 || status == 403) {
    return {Exit::denied,
            fmt::format("{}\nCredentials come from GRAFT_USER and GRAFT_PASSWORD, or from GRAFT_TOKEN.", message)};
  }
  if (message == "HTTP 404 Not Found")
    return {Exit::trouble, "The server does not have this path. Is it a Graft worker of this version?"};
  return {status == 404                    ? Exit::not_found
          : status == 400 || status == 409 ? Exit::fault
                                           : Exit::trouble,
          std::string(message)};
}

std::vector<std::string> connector_names() {
  Arguments none;
  for (const Setting& setting : settings) none.values[setting.option];
  std::vector<std::string> names;
  try {
    const rapidjson::Document reply = WorkerClient(none, 2).get("/connectors");
    for (const Json& name : items_of(reply)) {
      if (name.IsString()) names.emplace_back(string_of(name));
    }
  } catch (const std::exception&) {
    return {};  // a shell has no place for a message
  }
  return names;
}

}  // namespace

Command against_worker(Command command) {
  command.parameters.push_back(json_flag());
  for (const auto& [option, variable, help] : settings) {
    command.parameters.push_back({option, fmt::format("{}; or set {}", help, variable)});
  }
  return command;
}

Parameter connector_parameter(Takes takes, bool is_required) {
  return {.name = "connector",
          .help = "A connector's name",
          .takes = takes,
          .is_required = is_required,
          .suggest = connector_names};
}

WorkerClient::WorkerClient(const Arguments& arguments, long timeout_seconds)
    : curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  std::string typed = value_of(url_setting, arguments);
  if (typed.empty()) typed = "127.0.0.1:8083";
  if (!typed.contains("://")) typed.insert(0, "http://");
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const bool is_url = curl_url_set(url.get(), CURLUPART_URL, typed.c_str(), 0) == CURLUE_OK;
  const std::string scheme = part_of(url.get(), CURLUPART_SCHEME);
  // It is not repeated, since it may hold a password.
  if (!is_url || (scheme != "http" && scheme != "https"))
    throw std::runtime_error("The worker's URL must be like http://host:8083 or https://host:8443");
  if (const std::string user = part_of(url.get(), CURLUPART_USER, CURLU_URLDECODE); !user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, part_of(url.get(), CURLUPART_PASSWORD, CURLU_URLDECODE).c_str());
  }
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY, CURLUPART_FRAGMENT}) {
    curl_url_set(url.get(), part, nullptr, 0);
  }
  url_ = part_of(url.get(), CURLUPART_URL);
  if (url_.ends_with('/')) url_.pop_back();

  const std::string host = lower(part_of(url.get(), CURLUPART_HOST));
  if (host == "localhost" || host == "127.0.0.1" || host == "[::1]") curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
  identify(arguments);
}

void WorkerClient::identify(const Arguments& arguments) {
  CURL* curl = curl_.get();
  const auto set = [&](CURLoption option, const std::string& value) {
    if (!value.empty()) curl_easy_setopt(curl, option, value.c_str());
    return !value.empty();
  };
  const std::string user = value_of(user_setting, arguments);
  if (user.contains(':'))
    throw std::runtime_error("The user is a name alone. Give its password in GRAFT_PASSWORD or --password-file");
  set(CURLOPT_USERNAME, user);
  set(CURLOPT_PASSWORD, secret_of(password_setting, arguments));
  // What was typed wins over the environment.
  const bool is_basic = arguments.has(user_setting.option) && !arguments.has(token_setting.option);
  if (!is_basic && set(CURLOPT_XOAUTH2_BEARER, secret_of(token_setting, arguments))) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  }
  if (set(CURLOPT_CAINFO, value_of(authority_setting, arguments))) curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  set(CURLOPT_SSLCERT, variable("GRAFT_CERT_FILE"));
  set(CURLOPT_SSLKEY, variable("GRAFT_KEY_FILE"));
}

rapidjson::Document WorkerClient::call(const char* method, const std::string& path, const std::string& body) {
  CURL* curl = curl_.get();
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"), curl_slist_free_all);
  std::string reply;
  std::array<char, CURL_ERROR_SIZE> error{};
  curl_easy_setopt(curl, CURLOPT_URL, (url_ + path).c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  if (std::string_view(method) == "GET") curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    const char* advice = code == CURLE_PEER_FAILED_VERIFICATION
                             ? "--ca-file names the authority that signed its certificate."
                             : "Is it running? --url or GRAFT_URL names another.";
    throw CommandError(Exit::unreachable,
                       fmt::format("Cannot reach the worker at {}: {}\n{}", url_,
                                   error[0] != '\0' ? error.data() : curl_easy_strerror(code), advice));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  rapidjson::Document document;
  try {
    if (!reply.empty()) document = parse_json(reply);
  } catch (const std::invalid_argument&) {
    if (status < 300)
      throw std::runtime_error(fmt::format("The server at {} does not answer in JSON. Is it a worker?", url_));
  }
  if (status < 300) return document;
  const std::string_view message = text_at(document, "message");
  throw refusal(status, message.empty() ? fmt::format("The server at {} answers with HTTP {}", url_, status)
                                        : std::string(message));
}

std::string percent_encoded(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> encoded(curl_easy_escape(nullptr, std::string(text).c_str(), 0),
                                                            curl_free);
  return encoded.get();
}

std::string connector_path(std::string_view name) {
  if (trim(name).empty()) throw std::runtime_error("A connector's name cannot be empty");
  return "/connectors/" + percent_encoded(trim(name));
}

std::string json_text(const Json& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace graft::core
