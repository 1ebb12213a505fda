#include "core/cli/places.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/plugin/registry.hpp"

namespace graft::core {
namespace {

constexpr const char* nowhere = "/dev/null";
constexpr std::array system_bundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

void set_unless_set(const char* name, const char* value) { setenv(name, value, 0); }

// OpenSSL's default paths, and so those of librdkafka and the plugins.
void choose_authorities() {
  if (std::getenv("SSL_CERT_FILE") == nullptr && std::getenv("SSL_CERT_DIR") == nullptr) {
    const auto* const bundle = std::ranges::find_if(system_bundles, is_there);
    if (bundle != system_bundles.end()) set_unless_set("SSL_CERT_FILE", *bundle);
    set_unless_set("SSL_CERT_DIR", "/etc/ssl/certs");
  }
  set_unless_set("SSL_CERT_FILE", nowhere);
  set_unless_set("SSL_CERT_DIR", nowhere);
}

template <class Function>
Function* libcurls(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

CURL* with_authorities(CURL* handle) {
  static auto* const set = libcurls<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt");
  const char* file = std::getenv("SSL_CERT_FILE");
  if (handle == nullptr || file == nullptr) return handle;
  // Not both: a caller that names a file of its own must not go on trusting the system's folder.
  const bool has_file = std::string_view(file) != nowhere;
  set(handle, CURLOPT_CAINFO, has_file ? file : nullptr);
  set(handle, CURLOPT_CAPATH, has_file ? nullptr : std::getenv("SSL_CERT_DIR"));
  return handle;
}

}  // namespace

void use_this_systems_places() {
  choose_authorities();
  // Whoever could make the builder's folders on this machine could otherwise have code loaded.
  set_unless_set("OPENSSL_CONF", nowhere);
  const auto mechanisms = bundled_plugin_folder().parent_path() / "sasl2";
  if (is_there(mechanisms)) set_unless_set("SASL_PATH", mechanisms.c_str());
}

}  // namespace graft::core

// libcurl reads no variable and has no global setting. These take the place of its own two functions that give a handle
// its defaults, for every caller in the process.
extern "C" {

[[gnu::visibility("default")]] CURL* curl_easy_init() {
  return graft::core::with_authorities(graft::core::libcurls<CURL*()>("curl_easy_init")());
}

[[gnu::visibility("default")]] void curl_easy_reset(CURL* handle) {
  graft::core::libcurls<void(CURL*)>("curl_easy_reset")(handle);
  graft::core::with_authorities(handle);
}
}
