#include "core/config/yaml.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <stdexcept>

namespace graft::core {
namespace {

// The parser's own words do not name what cannot be seen.
std::string_view invisible_cause(std::string_view text) {
  if (text.contains("\n\t")) return "; a line is indented with a tab, and YAML needs blanks";
  if (text.contains("\u00A0")) return "; the file holds a non-breaking space";
  return text.contains('\r') && !text.contains('\n') ? "; its lines end with a bare carriage return" : "";
}

}  // namespace

void read_yaml(std::string_view text, const std::function<void(const std::vector<YAML::Node>&)>& use) {
  namespace conv = boost::locale::conv;
  try {
    use(YAML::LoadAll(conv::utf_to_utf<char>(std::string(text), conv::stop)));
  } catch (const conv::conversion_error&) {
    throw std::invalid_argument("it is not valid Unicode; save the file as UTF-8");
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument(fmt::format("invalid YAML at line {}, column {}: {}{}", error.mark.line + 1,
                                            error.mark.column + 1, error.msg, invisible_cause(text)));
  }
}

}  // namespace graft::core
