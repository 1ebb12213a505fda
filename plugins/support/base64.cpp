#include "base64.hpp"

#include <openssl/evp.h>

namespace graft {

void append_base64(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  out.resize(start + (bytes.size() + 2) / 3 * 4 + 1);
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data() + start),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  out.pop_back();  // OpenSSL's terminator
}

std::optional<std::string_view> decode_base64(std::string_view encoded, Arena arena) {
  if (encoded.empty()) return "";
  // OpenSSL takes padding anywhere, and decodes it as zeros.
  const size_t padding = encoded.size() - std::min(encoded.find('='), encoded.size());
  if (encoded.size() % 4 != 0 || padding > 2 || (padding > 0 && encoded.back() != '=')) return std::nullopt;
  const auto bytes = arena.allocate<char>(encoded.size() / 4 * 3);
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(encoded.data()), static_cast<int>(encoded.size()));
  if (size != static_cast<int>(bytes.size())) return std::nullopt;
  return std::string_view(bytes.data(), bytes.size() - padding);
}

}  // namespace graft
