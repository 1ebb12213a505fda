// Documents that are made from the declarations.
#pragma once

#include "core/reference/catalog.hpp"

namespace graft::core::reference {

// In Markdown.
std::string option_reference(const Catalog& catalog);

// A JSON Schema of connector files, flat or with a `config` member.
std::string connector_schema(const Catalog& catalog);

// Lines of about 100 characters, each led by `margin`.
std::string wrapped(std::string_view prose, std::string_view margin);

std::string json_string(std::string_view content);

}  // namespace graft::core::reference
