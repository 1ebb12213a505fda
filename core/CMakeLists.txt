add_library(graft_sdk INTERFACE)
add_library(Graft::sdk ALIAS graft_sdk)
target_include_directories(graft_sdk INTERFACE sdk)

find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.10.1)

# Each library depends only on those above it.
graft_library(graft_base
  base/clock.cpp base/crashes.cpp base/files.cpp base/json.cpp base/log.cpp base/log_levels.cpp
  base/redactor.cpp base/regex.cpp base/text.cpp
  base/version.cpp
  LINK Boost::headers RapidJSON re2::re2 spdlog::spdlog Threads::Threads)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")

graft_library(graft_plugins
  plugin/call_frame.cpp plugin/instance.cpp plugin/monitor.cpp plugin/plugin.cpp plugin/preset.cpp plugin/registry.cpp
  plugin/change_text.cpp plugin/log_throttle.cpp plugin/tap.cpp plugin/value_text.cpp
  LINK graft_base ${CMAKE_DL_LIBS})
target_compile_definitions(graft_plugins PRIVATE BOOST_DLL_USE_STD_FS)

graft_library(graft_config
  config/chain_reader.cpp config/cluster_config.cpp config/connector_options.cpp config/documents.cpp config/option_check.cpp
  config/properties.cpp config/providers.cpp config/secrets.cpp config/sink_reader.cpp config/source_reader.cpp
  config/validation.cpp config/worker_config.cpp config/offline.cpp config/yaml.cpp
  config/client_checks.cpp config/client_sasl.cpp config/client_security.cpp config/jaas.cpp config/rest_config.cpp
  LINK graft_plugins graft_aws graft_tls yaml-cpp::yaml-cpp)

graft_library(graft_pipeline
  pipeline/background.cpp pipeline/backoff.cpp pipeline/batch_builder.cpp pipeline/batch_writer.cpp pipeline/chain.cpp
  pipeline/cloning.cpp pipeline/error_policy.cpp pipeline/merger.cpp pipeline/pass.cpp pipeline/positions.cpp pipeline/sink_task.cpp
  pipeline/dead_letter.cpp pipeline/intake.cpp pipeline/sampler.cpp pipeline/source_offsets.cpp pipeline/source_task.cpp
  LINK graft_config)

graft_library(graft_kafka
  kafka/admin.cpp kafka/client.cpp kafka/client_settings.cpp kafka/consumer.cpp kafka/producer.cpp
  kafka/group_member.cpp kafka/group_offsets.cpp kafka/msk_iam.cpp kafka/topic_reader.cpp kafka/topic_watcher.cpp
  LINK graft_pipeline PkgConfig::rdkafka)

graft_library(graft_cluster
  cluster/config_check.cpp cluster/state_folder.cpp cluster/state_store.cpp cluster/stored_json.cpp
  cluster/supervisor.cpp cluster/task_runner.cpp cluster/task_status.cpp cluster/worker.cpp
  LINK graft_pipeline OpenSSL::Crypto)

graft_library(graft_distributed
  distributed/group_peers.cpp distributed/storage.cpp distributed/topic_store.cpp
  LINK graft_cluster graft_kafka)

graft_library(graft_rest
  rest/api.cpp rest/bodies.cpp rest/http_server.cpp rest/http_wire.cpp rest/logger_routes.cpp rest/offset_routes.cpp
  rest/plugin_routes.cpp rest/request_guard.cpp rest/router.cpp
  LINK graft_cluster graft_kafka Boost::url)
graft_embed(graft_rest api_files ../schemas/openapi.yaml)

graft_library(graft_operations
  operations/diff_route.cpp operations/letter_routes.cpp operations/letter_topic.cpp operations/metrics.cpp
  operations/monitoring_routes.cpp operations/replay.cpp operations/replays.cpp operations/requests.cpp
  operations/chain_route.cpp operations/successors.cpp operations/tap_route.cpp
  LINK graft_kafka graft_rest prometheus-cpp::core)

add_subdirectory(console)

graft_library(graft_verify
  verify/comparison.cpp verify/element.cpp verify/expectation.cpp verify/report.cpp verify/sorter.cpp
  LINK graft_pipeline)

graft_library(graft_conformance
  conformance/child.cpp conformance/declarations.cpp conformance/fence.cpp conformance/samples.cpp
  conformance/sink_checks.cpp conformance/stage_checks.cpp conformance/subject.cpp conformance/suite.cpp
  conformance/well_formed.cpp
  LINK graft_config)

graft_library(graft_preview
  preview/graph.cpp preview/preview.cpp preview/rendering.cpp preview/samples.cpp preview/sink_preview.cpp
  preview/svg.cpp preview/tree.cpp
  LINK graft_pipeline)

graft_library(graft_reference
  reference/catalog.cpp reference/pages.cpp reference/starter.cpp
  LINK graft_config)

graft_library(graft_checks
  checks/cases.cpp checks/doctor.cpp checks/graph_diff.cpp checks/lint.cpp
  LINK graft_kafka graft_preview graft_reference)

graft_library(graft_preview_routes rest/preview_routes.cpp LINK graft_preview graft_reference graft_rest)

graft_library(graft_offline_commands
  cli/check_commands.cpp cli/plugin_commands.cpp cli/sample_commands.cpp
  LINK graft_checks graft_cli)

graft_library(graft_cli
  cli/completion.cpp cli/files.cpp cli/output.cpp cli/parser.cpp
  LINK graft_config CLI11::CLI11)
# It runs once, and optimising it takes longer than any other file.
set_source_files_properties(cli/parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

graft_library(graft_remote
  cli/remote/apply.cpp cli/remote/client.cpp cli/remote/control.cpp cli/remote/dlq.cpp cli/remote/offsets.cpp
  cli/remote/pace.cpp cli/remote/records.cpp cli/remote/status.cpp cli/remote/summary.cpp cli/remote/tap.cpp
  cli/remote/top.cpp
  LINK graft_cli CURL::libcurl)

graft_library(graft_commands
  cli/assembly.cpp
  cli/commands.cpp
  cli/plugin_kit.cpp
  cli/run.cpp
  cli/verify.cpp
  LINK graft_console graft_offline_commands graft_preview_routes graft_operations graft_remote
  graft_cli graft_conformance graft_distributed graft_rest graft_verify)

add_executable(graft cli/main.cpp cli/places.cpp kafka/idle_spin.cpp)
target_link_libraries(graft PRIVATE graft_commands CURL::libcurl)
target_link_options(graft PRIVATE LINKER:--export-dynamic-symbol=curl_easy_init,--export-dynamic-symbol=curl_easy_reset)
set_target_properties(graft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
