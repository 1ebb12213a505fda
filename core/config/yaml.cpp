#include "core/config/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <boost/locale/encoding_utf.hpp>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace graft::core {
namespace {

// The parser's own words do not name what cannot be seen.
std::string_view invisible_cause(std::string_view text) {
  if (text.contains("\n\t")) return "; a line is indented with a tab, and YAML needs blanks";
  if (text.contains("\u00A0")) return "; the file holds a non-breaking space";
  return text.contains('\r') && !text.contains('\n') ? "; its lines end with a bare carriage return" : "";
}

// At a stray comma the parser gives empty documents for ever, without moving on.
class ProgressCheck : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "this character cannot stand here");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

std::vector<YAML::Node> load_all(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  ProgressCheck check;
  while (parser.HandleNextDocument(check)) continue;
  return YAML::LoadAll(text);
}

}  // namespace

void read_yaml(std::string_view text, const std::function<void(const std::vector<YAML::Node>&)>& use) {
  namespace conv = boost::locale::conv;
  try {
    use(load_all(conv::utf_to_utf<char>(std::string(text), conv::stop)));
  } catch (const conv::conversion_error&) {
    throw std::invalid_argument("it is not valid Unicode; save the file as UTF-8");
  } catch (const YAML::DeepRecursion& error) {
    throw std::invalid_argument(fmt::format("line {}: it nests too deeply", error.mark.line + 1));
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument(fmt::format("invalid YAML at line {}, column {}: {}{}", error.mark.line + 1,
                                            error.mark.column + 1, error.msg, invisible_cause(text)));
  }
}

}  // namespace graft::core
