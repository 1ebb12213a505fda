#include "core/conformance/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/base/text.hpp"

namespace graft::core::conformance {
namespace {

// A message is a line that starts with one of these, or with the digit of a verdict.
constexpr char plugin_message = 'P';
constexpr char check_message = 'C';
constexpr char doing_message = 'D';
constexpr char end_message = 'E';

int checked(int result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

void write_line(int pipe, char type, std::string_view text) {
  constexpr size_t most_bytes = 1000;
  const std::string line = type + printable(text.substr(0, most_bytes)) + '\n';
  if (write(pipe, line.data(), line.size()) < 0) _exit(EXIT_FAILURE);
}

[[noreturn]] void be_child(const std::function<void(Reporter&)>& suite, int pipe, size_t done) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGPIPE, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // what a plugin prints is no part of the report
  Reporter reporter(pipe, done);
  try {
    suite(reporter);
    write_line(pipe, end_message, "");
  } catch (const std::exception& error) {
    write_line(pipe, end_message, error.what());
  }
  _exit(EXIT_SUCCESS);
}

// Hears one child out.
class Listener {
 public:
  explicit Listener(std::vector<Finding>& findings) : findings_(findings) {}

  // False if the child fell silent.
  bool listen(int pipe, std::chrono::seconds patience) {
    const auto millis = static_cast<int>(std::min<int64_t>(patience.count(), 86'400) * 1000);
    std::string unread;
    std::array<char, 4096> chunk{};
    while (!ending) {
      pollfd wanted{pipe, POLLIN, 0};
      if (poll(&wanted, 1, millis) == 0) return false;
      const ssize_t size = read(pipe, chunk.data(), chunk.size());
      if (size <= 0) break;
      unread.append(chunk.data(), size);
      for (size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
        if (end > 0) take(unread[0], unread.substr(1, end - 1));
      }
    }
    return true;
  }

  Finding current;
  std::optional<std::string> ending;  // empty, or what the suite threw

 private:
  void take(char type, std::string text) {
    if (type == plugin_message) {
      current = {.plugin = std::move(text)};
    } else if (type == check_message) {
      current.check = std::move(text);
    } else if (type == doing_message) {
      current.detail = std::move(text);
    } else if (type == end_message) {
      ending = std::move(text);
    } else {
      findings_.push_back({current.plugin, current.check, static_cast<Verdict>(type - '0'), std::move(text)});
      current = {};
    }
  }

  std::vector<Finding>& findings_;
};

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("it ended the process with code {}", WEXITSTATUS(status));
  return fmt::format("{} (signal {})", strsignal(WTERMSIG(status)), WTERMSIG(status));
}

std::string after(std::string_view doing, std::string_view outcome) {
  return doing.empty() ? std::string(outcome) : fmt::format("{}: {}", doing, outcome);
}

}  // namespace

void Reporter::send(char type, std::string_view text) const { write_line(pipe_, type, text); }

void Reporter::doing(std::string what) {
  doing_ = std::move(what);
  send(doing_message, doing_);
}

bool Reporter::run(std::string_view plugin, std::string_view name, const std::function<void()>& body) {
  const auto report = [&](Verdict verdict, std::string_view detail) {
    send(static_cast<char>('0' + static_cast<int>(verdict)), redactor.redact(detail));
    return verdict == Verdict::passed;
  };
  send(plugin_message, plugin);
  send(check_message, name);
  doing_.clear();
  try {
    body();
    return report(Verdict::passed, "");
  } catch (const Skip& reason) {
    return report(Verdict::skipped, reason.what());
  } catch (const std::exception& fault) {
    return report(Verdict::failed, after(doing_, fault.what()));
  } catch (...) {
    return report(Verdict::failed, after(doing_, "an exception crossed the boundary"));
  }
}

void Reporter::check(std::string_view plugin, std::string_view name, const std::function<void()>& body) {
  if (reached_++ >= done_) run(plugin, name, body);
}

bool Reporter::first_check(std::string_view name, const std::function<void()>& body) {
  if (reached_++ >= done_) return run("", name, body);
  body();
  return true;
}

std::vector<Finding> run_in_children(const std::function<void(Reporter&)>& suite, std::chrono::seconds patience) {
  std::vector<Finding> findings;
  while (true) {
    std::array<int, 2> pipe{};
    checked(pipe2(pipe.data(), O_CLOEXEC), "cannot make a pipe");
    const pid_t child = checked(fork(), "cannot start a child process");
    if (child == 0) be_child(suite, pipe[1], findings.size());
    close(pipe[1]);
    Listener listener(findings);
    const bool has_hung = !listener.listen(pipe[0], patience);
    // A process that is ending keeps its own status.
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    close(pipe[0]);

    if (listener.ending && !listener.ending->empty()) throw std::runtime_error(*listener.ending);
    if (listener.ending) return findings;
    Finding& last = findings.emplace_back(std::move(listener.current));
    last.verdict = has_hung ? Verdict::hung : Verdict::crashed;
    last.detail =
        after(last.detail, has_hung ? fmt::format("no answer in {} s", patience.count()) : cause_of_death(status));
    if (last.check.empty()) last.check = "between checks";
    if (last.plugin.empty()) return findings;
  }
}

}  // namespace graft::core::conformance
