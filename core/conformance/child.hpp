// Runs checks in a child process, so that one which crashes or hangs is a finding and the rest still run.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/redactor.hpp"

namespace graft::core::conformance {

enum class Verdict : uint8_t { passed, skipped, failed, crashed, hung };

struct Finding {
  std::string plugin;  // empty for the library as a whole
  std::string check;
  Verdict verdict = Verdict::passed;
  std::string detail;
};

// Thrown by a check that cannot be made. Any other exception fails it.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The child's side.
class Reporter {
 public:
  Reporter(int pipe, size_t done) : pipe_(pipe), done_(done) {}

  // Passes over the checks that an earlier child has made.
  void check(std::string_view plugin, std::string_view name, const std::function<void()>& body);
  // For a check that all later ones rest on, so that every child makes it. False if it did not pass.
  bool first_check(std::string_view name, const std::function<void()>& body);

  // What the plugin is about to be given, which a finding names. It restarts the clock.
  void doing(std::string what);

  Redactor redactor;

 private:
  bool run(std::string_view plugin, std::string_view name, const std::function<void()>& body);
  void send(char type, std::string_view text) const;

  int pipe_;
  size_t done_;
  size_t reached_ = 0;
  std::string doing_;
};

// `suite` must name the same checks each time. If it throws, so does this. The caller must have a single thread.
std::vector<Finding> run_in_children(const std::function<void(Reporter&)>& suite, std::chrono::seconds patience);

}  // namespace graft::core::conformance
