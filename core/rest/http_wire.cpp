#include "core/rest/http_wire.hpp"

#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "core/base/json_fault.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

namespace http = boost::beast::http;

constexpr size_t largest_body = size_t{4} << 20U;
constexpr uint32_t largest_head = 32 * 1024;

}  // namespace

struct RequestReader::Parser : http::request_parser<http::string_body> {};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {
  parser_->body_limit(largest_body);
  parser_->header_limit(largest_head);
}

RequestReader::~RequestReader() = default;

void RequestReader::read(std::string& input) {
  const bool had_head = has_head();
  boost::system::error_code error;
  size_t used = 0;
  while (!error && used < input.size() && !is_whole() && has_head() == had_head) {
    used += parser_->put(boost::asio::buffer(input) + used, error);
  }
  input.erase(0, used);
  // The parser waits without limit for the line that begins a chunk.
  if (error == http::error::header_limit || (error == http::error::need_more && input.size() > largest_head)) {
    throw HttpError(431, "A request's head may have at most 32 KiB");
  }
  if (error == http::error::body_limit) throw HttpError(413, "A request's body may have at most 4 MiB");
  if (error && error != http::error::need_more) {
    throw HttpError(400, "The request is not valid HTTP: " + error.message());
  }
}

bool RequestReader::has_begun() const { return parser_->got_some(); }
bool RequestReader::has_head() const { return parser_->is_header_done(); }
bool RequestReader::is_whole() const { return parser_->is_done(); }
bool RequestReader::wants_no_body() const { return parser_->get().method() == http::verb::head; }
bool RequestReader::keeps_alive() const { return parser_->keep_alive(); }
size_t RequestReader::body_size() const { return parser_->get().body().size(); }
std::string RequestReader::take_body() { return std::move(parser_->get().body()); }

Request RequestReader::head() const {
  const auto& raw = parser_->get();
  const auto url = boost::urls::parse_origin_form(raw.target());
  if (!url) throw HttpError(400, "The request's path is not a valid URL");
  Request request{wants_no_body() ? "GET" : std::string(raw.method_string())};
  for (const std::string& segment : url->segments()) {
    if (!segment.empty()) request.path.push_back(segment);
  }
  for (const auto& parameter : url->params()) request.query.emplace(parameter.key, parameter.value);
  for (const auto& field : raw) request.headers[lower(field.name_string())] = field.value();
  return request;
}

void refuse_deep_body(std::string_view body) {
  try {
    refuse_deep_json(body);
  } catch (const std::invalid_argument& error) {
    throw HttpError(400, error.what());
  }
}

std::string reply_head(const Response& response, bool keeps_alive) {
  Config headers = overlaid({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}}, response.headers);
  headers["Connection"] = keeps_alive ? "keep-alive" : "close";
  if (!response.body.empty()) headers["Content-Type"] = response.content_type;
  if (response.status != 204 && response.status != 304)
    headers["Content-Length"] = std::to_string(response.body.size());
  const std::string_view reason = http::obsolete_reason(static_cast<http::status>(response.status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  for (const auto& [name, value] : headers) head += fmt::format("{}: {}\r\n", name, printable(value));
  return head + "\r\n";
}

std::string encode_path_segment(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace graft::core
