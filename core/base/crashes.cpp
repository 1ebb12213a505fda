// The file has a line each for the thread's name and the signal's, and then the stack.
#include "core/base/crashes.hpp"

#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <memory>
#include <ranges>
#include <vector>

#include "common/fingerprint.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

constexpr std::string_view file_name = "crash";
constexpr std::string_view thread_prefix = "task-";

// Leaked, because they are needed while the process exits.
const std::string* crash_folder = nullptr;
const std::string* crash_file = nullptr;

// A name has 15 bytes, so it holds a hash. It has to be the same in the next process.
std::string thread_name_for(std::string_view connector) {
  return fmt::format("{}{:010x}", thread_prefix, fingerprint(connector) & 0xffffffffffU);
}

std::array<char, 16> own_name() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return name;
}

// Runs in a signal handler, so it allocates nothing.
void write_record(const char* event) {
  static std::atomic_flag is_taken;
  // The first thread ends the process when it has written.
  if (is_taken.test_and_set()) sleep(5);
  mkdir(crash_folder->c_str(), S_IRWXU);
  const int file = open(crash_file->c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  std::array<void*, 32> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  const std::array<char, 16> thread = own_name();
  for (const int out : {file, STDERR_FILENO}) {
    for (const char* part : {thread.data(), "\n", event, "\n"}) std::ignore = write(out, part, std::strlen(part));
    backtrace_symbols_fd(frames.data(), depth, out);
  }
}

void on_signal(int signal) {
  write_record(sigdescr_np(signal));
  raise(signal);
}

void on_exit() {
  if (std::string_view(own_name().data()).starts_with(thread_prefix)) write_record("A call of exit");
}

// The innermost frames that are not the C and C++ runtime's or the handler's own.
std::string places_in(std::span<const std::string> frames) {
  std::vector<std::string_view> places;
  for (std::string_view frame : frames) {
    frame = frame.substr(0, frame.rfind('['));
    frame.remove_prefix(frame.rfind('/') + 1);
    const bool is_runtime = frame.starts_with("libc.") || frame.starts_with("libstdc++") || frame.starts_with("libgcc");
    if (!is_runtime && places.size() < 3 && (frame.contains(".so") || !places.empty())) places.push_back(trim(frame));
  }
  return places.empty() ? "" : fmt::format(" in {}", fmt::join(places, ", called from "));
}

}  // namespace

void guard_stack() {
  constexpr size_t size = size_t{64} * 1024;
  struct SpareStack {
    std::unique_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(size);
    SpareStack() { use(0); }
    ~SpareStack() { use(SS_DISABLE); }
    void use(int flags) const {
      const stack_t stack{memory.get(), flags, size};
      sigaltstack(&stack, nullptr);
    }
  };
  thread_local const SpareStack spare;
}

void work_for(std::string_view connector) {
  prctl(PR_SET_NAME, thread_name_for(connector).c_str());
  guard_stack();
}

void record_crashes(const std::filesystem::path& folder) {
  crash_folder = new std::string(folder);
  crash_file = new std::string(folder / file_name);
  // Its first call loads a library, which a handler may not.
  std::array<void*, 1> frame{};
  backtrace(frame.data(), 1);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) sigaction(signal, &action, nullptr);
  std::atexit(on_exit);
}

bool Crash::is_from(std::string_view connector) const { return thread == thread_name_for(connector); }

std::optional<Crash> last_crash(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / file_name)) return std::nullopt;
  const auto lines =
      read_file(folder / file_name) | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
  if (lines.size() < 2) return std::nullopt;
  return Crash{lines[0], printable(lines[1] + places_in(std::span(lines).subspan(2)))};
}

void forget_crash(const std::filesystem::path& folder) { std::filesystem::remove(folder / file_name); }

}  // namespace graft::core
