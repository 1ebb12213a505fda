#include "connectors/cypher/quoting.hpp"

#include "graft/error.hpp"

namespace graft::cypher {

std::string quote(std::string_view name) {
  if (name.empty()) throw bad_record("a label, type or property name is empty");
  std::string quoted = "`";
  for (const char character : name) {
    if (character == '\0') throw bad_record("a label, type or property name holds a NUL character");
    if (character == '`') {
      quoted += "``";
    } else if (character == '\\') {
      // Unicode escapes are resolved before the query is parsed, so a bare backslash could spell a closing quote.
      quoted += "\\u005C";
    } else {
      quoted += character;
    }
  }
  return quoted + "`";
}

}  // namespace graft::cypher
