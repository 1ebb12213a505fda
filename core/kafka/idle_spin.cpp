// While a partition has a request in flight and more records are due, librdkafka's idempotent producer polls without
// waiting until the broker answers: half of a busy source's CPU, and a whole core while the broker stalls. No setting
// avoids that. So this takes the place of libc's poll, and lets such a thread sleep until its socket or queue wakes it.
#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

bool is_broker_thread() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()).starts_with("rdk:broker");
}

}  // namespace

[[gnu::visibility("default")]] int poll_without_spinning(pollfd* sockets, nfds_t count, int millis) __asm__("poll");

int poll_without_spinning(pollfd* sockets, nfds_t count, int millis) {
  // A thread that has work to do finds something within a few polls.
  constexpr int most_idle_polls = 8;
  thread_local const bool may_spin = is_broker_thread();
  thread_local int idle_polls = 0;

  const int wait = millis == 0 && idle_polls == most_idle_polls ? 1 : millis;
  const timespec timeout{wait / 1000, wait % 1000 * 1'000'000L};
  const int ready = ppoll(sockets, count, wait < 0 ? nullptr : &timeout, nullptr);
  idle_polls = may_spin && millis == 0 && ready == 0 ? std::min(idle_polls + 1, most_idle_polls) : 0;
  return ready;
}

// What a fortified build of librdkafka calls instead.
[[gnu::visibility("default")]] int checked_poll(pollfd* sockets, nfds_t count, int millis,
                                                size_t bytes) __asm__("__poll_chk");

int checked_poll(pollfd* sockets, nfds_t count, int millis, size_t bytes) {
  if (count > bytes / sizeof(pollfd)) std::abort();
  return poll_without_spinning(sockets, count, millis);
}
