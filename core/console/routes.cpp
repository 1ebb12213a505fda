#include "core/console/routes.hpp"

#include "core/console/files.hpp"

namespace graft::core {
namespace {

// Without a policy for trusted types, the browser refuses every way of turning text into markup.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const char* type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return name.ends_with("js") ? "text/javascript; charset=utf-8" : "text/plain; charset=utf-8";
}

Response file_reply(std::string_view name) {
  const console::Files& files = console::pages().contains(name) ? console::pages() : console::libraries();
  const auto file = files.find(name);
  if (file == files.end()) return error_response(404, "HTTP 404 Not Found");
  return {200, std::string(file->second), {{"Content-Security-Policy", content_policy}}, type_of(name)};
}

}  // namespace

void add_console_routes(Router& router) {
  router.add("GET", "/console", [](const Request& /*request*/) { return file_reply("index.html"); });
  router.add("GET", "/console/{file}", [](const Request& request) { return file_reply(name_in(request)); });
}

}  // namespace graft::core
