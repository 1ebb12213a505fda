// A connector's config to start from, made from the declarations.
#pragma once

#include "core/reference/catalog.hpp"

namespace graft::core::reference {

// Plugins by name; empty where there is no wish.
struct Wishes {
  std::string name;
  std::string sink;
  std::string decoder;
  std::string source;
};

struct Starter {
  struct Line {
    std::string key;  // empty for a heading
    std::string value;
    std::string comment;
    bool is_set = false;
  };

  std::string yaml() const;
  std::string properties() const;
  std::string json() const;

  std::vector<Line> lines;
};

// Throws std::invalid_argument for wishes that do not go together.
Starter starter_for(const Catalog& catalog, const Wishes& wishes);

}  // namespace graft::core::reference
