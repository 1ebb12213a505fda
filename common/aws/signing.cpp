#include "common/aws/signing.hpp"

#include <aws/auth/credentials.h>
#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>
#include <aws/http/request_response.h>

#include "common/aws/library.hpp"

namespace graft::aws {
namespace {

using Message = std::shared_ptr<aws_http_message>;

std::string text_of(aws_byte_cursor content) { return {reinterpret_cast<const char*>(content.ptr), content.len}; }

Message sign(const Request& request, const Credentials& credentials, aws_signature_type place, uint64_t seconds) {
  aws_allocator* memory = aws_default_allocator();
  struct Signing {
    Message message;
    bool is_done = false;
  } signing{{made(aws_http_message_new_request(memory)), aws_http_message_release}};
  aws_http_message* message = signing.message.get();
  aws_http_message_set_request_method(message, cursor("GET"));
  aws_http_message_set_request_path(message, cursor(request.path));
  aws_http_message_add_header(message, {.name = cursor("Host"), .value = cursor(request.host)});
  const std::shared_ptr<aws_signable> signable(made(aws_signable_new_http_request(memory, message)),
                                               aws_signable_destroy);
  aws_signing_config_aws config{.config_type = AWS_SIGNING_CONFIG_AWS,
                                .algorithm = AWS_SIGNING_ALGORITHM_V4,
                                .signature_type = place,
                                .region = cursor(request.region),
                                .service = cursor(request.service),
                                .flags = {.use_double_uri_encode = 1, .should_normalize_uri_path = 1},
                                .credentials = credentials.get(),
                                .expiration_in_seconds = seconds};
  aws_date_time_init_epoch_millis(&config.date, request.seconds_since_1970 * 1000);
  // With credentials at hand, the callback comes before the call returns.
  const auto apply = [](aws_signing_result* result, int error, void* raw) {
    auto& each = *static_cast<Signing*>(raw);
    each.is_done = error == 0 && aws_apply_signing_result_to_http_request(each.message.get(), aws_default_allocator(),
                                                                          result) == AWS_OP_SUCCESS;
  };
  aws_sign_request_aws(memory, signable.get(), reinterpret_cast<aws_signing_config_base*>(&config), apply, &signing);
  if (!signing.is_done) throw Failure("sign a request");
  return signing.message;
}

}  // namespace

Headers signed_headers(const Request& request, const Credentials& credentials) {
  const Message message = sign(request, credentials, AWS_ST_HTTP_REQUEST_HEADERS, 0);
  Headers headers;
  aws_http_header header{};
  while (headers.size() < aws_http_message_get_header_count(message.get())) {
    aws_http_message_get_header(message.get(), &header, headers.size());
    headers.emplace_back(text_of(header.name), text_of(header.value));
  }
  return headers;
}

std::string presigned_path(const Request& request, const Credentials& credentials, uint64_t seconds) {
  const Message message = sign(request, credentials, AWS_ST_HTTP_REQUEST_QUERY_PARAMS, seconds);
  aws_byte_cursor path{};
  aws_http_message_get_request_path(message.get(), &path);
  return text_of(path);
}

uint64_t expiry_of(const Credentials& credentials) {
  return aws_credentials_get_expiration_timepoint_seconds(credentials.get());
}

bool is_region(std::string_view name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace graft::aws
