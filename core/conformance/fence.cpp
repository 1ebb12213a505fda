#include "core/conformance/fence.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace graft::core::conformance {
namespace {

constexpr std::array network_calls{SYS_connect, SYS_bind, SYS_listen, SYS_sendto, SYS_sendmsg, SYS_sendmmsg};
constexpr std::array program_calls{SYS_execve, SYS_execveat};
constexpr std::array file_calls{SYS_open,   SYS_openat,   SYS_creat,     SYS_truncate, SYS_unlink,  SYS_unlinkat,
                                SYS_rename, SYS_renameat, SYS_renameat2, SYS_mkdir,    SYS_mkdirat, SYS_rmdir,
                                SYS_link,   SYS_linkat,   SYS_symlink,   SYS_symlinkat};
// They would get round the others. Their users fall back when the kernel lacks them.
constexpr std::array absent_calls{SYS_io_uring_setup, SYS_openat2};

std::vector<sock_filter> filter() {
  std::vector<sock_filter> program{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  const auto on = [&](const auto& calls, uint32_t action) {
    for (const uint32_t call : calls) {
      program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
      program.push_back(BPF_STMT(BPF_RET | BPF_K, action));
    }
  };
  on(network_calls, SECCOMP_RET_USER_NOTIF);
  on(program_calls, SECCOMP_RET_USER_NOTIF);
  on(file_calls, SECCOMP_RET_USER_NOTIF);
  on(absent_calls, SECCOMP_RET_ERRNO | ENOSYS);
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  return program;
}

struct Ruling {
  int error = 0;
  const char* refusal = nullptr;
};

Ruling rule_on(const seccomp_data& call) {
  if (std::ranges::contains(program_calls, call.nr)) return {EACCES, "start a program"};
  if (std::ranges::contains(file_calls, call.nr)) {
    const bool is_open = call.nr == SYS_open || call.nr == SYS_openat;
    const uint64_t flags = call.args[call.nr == SYS_open ? 1 : 2];
    if (is_open && (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY) return {};
    return {EROFS, "change a file"};
  }
  // Without an address it is a send on a connected socket, as threads use to wake each other.
  if (call.nr == SYS_sendto && call.args[4] == 0) return {};
  // The C library tries local sockets by itself, to look up users and interfaces: that is refused, but no fault.
  int family = 0;
  socklen_t size = sizeof family;
  getsockopt(static_cast<int>(call.args[0]), SOL_SOCKET, SO_DOMAIN, &family, &size);
  return {ENETUNREACH, family == AF_INET || family == AF_INET6 ? "use the network" : nullptr};
}

}  // namespace

void Fence::answer(int listener) {
  while (true) {
    seccomp_notif request{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
      if (errno == EINTR || errno == ENOENT) continue;
      return;
    }
    const Ruling ruling = is_open_ ? Ruling{} : rule_on(request.data);
    if (ruling.refusal != nullptr) refusal_ = ruling.refusal;
    seccomp_notif_resp response{.id = request.id, .error = -ruling.error};
    if (ruling.error == 0) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
  }
}

Fence& Fence::raise() {
  static Fence fence;
  // Started first, so that it is outside the fence.
  std::promise<int> listener;
  std::thread([given = listener.get_future()] mutable { fence.answer(given.get()); }).detach();

  std::vector<sock_filter> instructions = filter();
  const sock_fprog program{static_cast<uint16_t>(instructions.size()), instructions.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const long descriptor = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
  const int error = errno;
  listener.set_value(static_cast<int>(descriptor));
  if (descriptor < 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot keep the plugin from connecting, which takes seccomp of Linux 5.5 or later");
  }
  return fence;
}

}  // namespace graft::core::conformance
