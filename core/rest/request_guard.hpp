#pragma once

#include "core/rest/http.hpp"

namespace graft::core {

// Throws HttpError for a request that a web page on another origin could have made a browser send.
// `own_names` are the host names of this worker; addresses and localhost always count.
void refuse_other_origins(const Request& request, const std::vector<std::string>& own_names, bool accepts_any_name);

}  // namespace graft::core
