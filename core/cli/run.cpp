// The production wiring of every part.
#include "core/cli/run.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>

#include <csignal>
#include <future>

#include "core/base/version.hpp"
#include "core/cli/assembly.hpp"
#include "core/cli/files.hpp"
#include "core/console/routes.hpp"
#include "core/kafka/clients.hpp"

#include "core/operations/routes.hpp"
#include "core/rest/api.hpp"
#include "core/rest/http_server.hpp"
#include "core/rest/preview_routes.hpp"

namespace graft::core {
namespace {

// The API answers whether or not Kafka does, so the question is put on the side.
std::function<std::optional<std::string>()> ask_for_cluster_id(const WorkerConfig& config, const Validator& validator) {
  std::packaged_task question([admin = config.admin, redactor = validator.secrets().redactor(config.resolved)] {
    Monitor monitor({"worker"}, redactor, true);
    try {
      return await_cluster_id(admin, monitor, {});
    } catch (const Error& error) {
      log(Level::error, monitor.clean(error.what()));
      return std::optional<std::string>();
    }
  });
  const auto answer = question.get_future().share();
  std::thread(std::move(question)).detach();
  return [answer] { return answer.wait_for(Millis(100)) == std::future_status::ready ? answer.get() : std::nullopt; };
}

WorkerIdentity identity_of(const RestConfig& rest, const Listener& first) {
  return {fmt::format("{}:{}", rest.advertised_host.empty() ? first.host : rest.advertised_host, first.port)};
}

// A library's first segment holds the symbol and relocation tables, which the loader has paged in and is done with.
void release_loader_tables() {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* /*unused*/) {
        for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || segment.p_offset != 0 || segment.p_flags != PF_R) continue;
          madvise(reinterpret_cast<void*>(library->dlpi_addr + segment.p_vaddr), segment.p_filesz, MADV_DONTNEED);
        }
        return 0;
      },
      nullptr);
}

// Throws if it cannot start; otherwise ends the process itself.
Exit run_worker(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  const Files files = read_files(arguments.texts("files"));
  const WorkerConfig& config = files.worker;
  set_log_level(config.log_level);
  if (config.logs_json) log_as_json();
  for (const std::string& warning : config.warnings) log(Level::warning, warning);

  Registry registry;
  load_plugins(registry, config);
  const Validator validator(registry, config);
  // Before the server, which takes over SIGTERM, because this may wait for Kafka.
  Assembly assembly(config, validator);
  HttpServer server(*config.rest);
  const Listener listener = server.listeners().front();
  WorkerIdentity identity = identity_of(*config.rest, listener);
  Worker worker(assembly.parts(identity.id));
  assembly.guard_against_crashes(worker);
  for (const auto& [path, document] : files.connectors) {
    in_file(path, [&] {
      return worker.put(document.config, Worker::Existing::leave_if_same, parse_target_state(document.initial_state));
    });
  }
  worker.start();

  identity.kafka_cluster_id = ask_for_cluster_id(config, validator);
  log(Level::info,
      fmt::format("Graft {0} listens on {1}://{2}, with its console at {1}://{2}/console/ and its state in {3}",
                  version, listener.is_https ? "https" : "http", identity.id, assembly.state_place()));
  Router router;
  add_connect_routes(router, worker, validator, config, identity);
  add_preview_routes(router, worker, registry, config);
  Replays replays;
  add_monitoring_routes(router, worker);
  add_diff_route(router, worker, validator.secrets());
  add_console_routes(router);
  add_chain_route(router, worker);
  add_tap_route(router, worker);
  add_dead_letter_routes(router, worker, replays);
  release_loader_tables();
  server.serve([&](const Request& request) { return router.handle(request); });

  log(Level::info, "Stopping");
  replays.cancel_all(config.shutdown_timeout);
  const bool is_clean = worker.stop();
  log(is_clean ? Level::info : Level::error, is_clean ? "Stopped" : "Stopped, although a task had not ended");
  // Threads that wait for Kafka, or hang in a plugin, must not meet the destructors of statics.
  std::quick_exit(is_clean ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run the worker",
      .examples = {"graft run worker.properties users-sink.json"},
      .parameters = {{"files", "A worker file, connector files, or both: .properties, .json or .yaml", Takes::texts}},
      .run = run_worker,
      .failure = Exit::fault};
}

}  // namespace graft::core
