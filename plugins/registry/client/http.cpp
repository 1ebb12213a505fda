#include "http.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include "common/tls/ssl_keys.hpp"

namespace graft::registry {
namespace {

constexpr size_t largest_reply = size_t{32} << 20U;
constexpr std::string_view ssl_prefix = "schema.registry.";

template <auto Free>
struct Freer {
  void operator()(auto* pointer) const { Free(pointer); }
};
template <class T, auto Free>
using Owned = std::unique_ptr<T, Freer<Free>>;

size_t append_reply(char* data, size_t /*one*/, size_t size, void* body) {
  auto& out = *static_cast<std::string*>(body);
  return out.size() + size > largest_reply ? 0 : (out.append(data, size), size);
}

// Waiting does not mend a certificate, ours or theirs.
bool is_refusal(CURLcode code, std::string_view detail) {
  const bool is_alert = detail.contains("alert") && (detail.contains("certificate") || detail.contains("unknown ca") ||
                                                     detail.contains("handshake failure"));
  return is_alert || detail.contains("wrong version number") || code == CURLE_PEER_FAILED_VERIFICATION ||
         code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE;
}

void set_pem(CURL* easy, CURLoption option, std::string& pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) curl_easy_setopt(easy, option, &blob);
}

}  // namespace

Address Address::parse(std::string_view typed, const Settings& settings, std::string_view key) {
  Address address;
  const size_t scheme_size = typed.starts_with("https://") ? 8 : typed.starts_with("http://") ? 7 : 0;
  std::string_view rest = typed.substr(scheme_size);
  // People do not escape passwords, so one runs to the last @.
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const Owned<char, curl_free> login(
        curl_easy_unescape(nullptr, std::string(rest.substr(0, at)).c_str(), 0, nullptr));
    address.login = login.get();
    rest.remove_prefix(at + 1);
  }
  address.url = fmt::format("{}{}", typed.substr(0, scheme_size), rest.substr(0, rest.find_last_not_of('/') + 1));
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  if (scheme_size == 0 || curl_url_set(parsed.get(), CURLUPART_URL, address.url.c_str(), 0) != CURLUE_OK) {
    settings.complain(key, "expected a URL such as https://host:8081");
  }
  return address;
}

std::string percent_encoded(std::string_view content) {
  return Owned<char, curl_free>(curl_easy_escape(nullptr, std::string(content).c_str(), 0)).get();
}

struct Http::Session {
  std::string proxy;
  long connect_timeout_ms;
  long read_timeout_ms;
  std::map<std::string, std::string, std::less<>> ssl_keys;
  std::optional<tls::Pems> pems;
  Owned<CURLM, curl_multi_cleanup> transfers;  // keeps the connections

  void secure(CURL* easy) {
    try {
      if (!pems) pems = tls::read_ssl_keys(ssl_keys);
    } catch (const tls::KeyError& error) {
      throw fatal(fmt::format("{}{}: {}", ssl_prefix, error.key, error.what()));
    }
    if (!pems->authorities.empty()) curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
    set_pem(easy, CURLOPT_CAINFO_BLOB, pems->authorities);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, pems->chain);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, pems->key);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, pems->verifies_host_name ? 2L : 0L);
  }

  void configure(CURL* easy) const {
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);  // does not wait for a name lookup that hangs
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy.c_str());
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, connect_timeout_ms);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, read_timeout_ms);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "graft/" GRAFT_PLUGIN_VERSION);
  }

  CURLcode perform(CURL* easy, Call call) {
    if (!transfers) transfers.reset(curl_multi_init());
    curl_multi_add_handle(transfers.get(), easy);
    constexpr int patience_ms = 50;
    int running = 0;
    while (curl_multi_perform(transfers.get(), &running) == CURLM_OK && running > 0 && !call.is_cancelled()) {
      curl_multi_poll(transfers.get(), nullptr, 0, patience_ms, nullptr);
    }
    const CURLMsg* done = curl_multi_info_read(transfers.get(), &running);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(transfers.get(), easy);
    if (code != CURLE_OK && call.is_cancelled()) throw cancelled();
    return code;
  }
};

Options Http::options() {
  return {
      Option::duration("http.connect.timeout.ms", "How long connecting may take.").fallback("10s").minimum("1"),
      Option::duration("http.read.timeout.ms", "How long a request may take in all.").fallback("60s").minimum("1"),
      Option::text("proxy.host", "An HTTP proxy to go through.").address(),
      Option::integer("proxy.port", "The proxy's port.").fallback("-1").address(),
      Option::text("schema.registry.ssl.*", "Java's keys for trust stores, key stores and host name checks."),
  };
}

Http::Http(const Settings& settings)
    : session_(std::make_unique<Session>("", settings.integer("http.connect.timeout.ms"),
                                         settings.integer("http.read.timeout.ms"))) {
  for (const Setting& setting : settings.all()) {
    const std::string_view key = view(setting.key);
    if (key.starts_with(ssl_prefix)) session_->ssl_keys.emplace(key.substr(ssl_prefix.size()), view(setting.value));
  }
  if (settings.text("proxy.host").empty()) return;
  if (settings.integer("proxy.port") <= 0) settings.complain("proxy.port", "is needed with proxy.host");
  session_->proxy = fmt::format("{}:{}", settings.text("proxy.host"), settings.integer("proxy.port"));
}

Http::~Http() = default;

Reply Http::send(const Request& request, std::string_view peer, Call call) {
  Reply reply;
  std::array<char, CURL_ERROR_SIZE> detail{};
  Owned<curl_slist, curl_slist_free_all> headers;
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  const Owned<CURL, curl_easy_cleanup> owned(curl_easy_init());
  CURL* easy = owned.get();
  session_->configure(easy);
  if (request.url.starts_with("https")) session_->secure(easy);
  curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &append_reply);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply.body);
  if (!request.login.empty()) curl_easy_setopt(easy, CURLOPT_USERPWD, request.login.c_str());
  if (!request.body.empty()) curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.c_str());

  const CURLcode code = session_->perform(easy, call);
  if (code == CURLE_WRITE_ERROR) throw fatal(fmt::format("{} sent a reply of more than 32 MiB", peer));
  const std::string_view cause = detail[0] != '\0' ? detail.data() : curl_easy_strerror(code);
  if (is_refusal(code, cause)) {
    throw fatal(
        fmt::format("TLS with {} failed: {}. Check the converter's schema.registry.ssl.* options", peer, cause));
  }
  // Under TLS 1.3 a server judges the client after the handshake, and its reset may overtake the alert that says why.
  const bool was_cut = code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR || code == CURLE_GOT_NOTHING;
  if (was_cut && request.url.starts_with("https")) {
    throw retry(fmt::format(
        "{} ended the connection: {}. If that lasts, it probably asks for a client certificate that it trusts: check "
        "the converter's schema.registry.ssl.keystore.* options",
        peer, cause));
  }
  if (code != CURLE_OK) throw retry(fmt::format("{} cannot be reached: {}", peer, cause));
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

}  // namespace graft::registry
