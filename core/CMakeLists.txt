add_library(graft_sdk INTERFACE)
add_library(Graft::sdk ALIAS graft_sdk)
target_include_directories(graft_sdk INTERFACE sdk)

find_package(spdlog REQUIRED)

# Each library depends only on those above it.
graft_library(graft_base
  base/clock.cpp base/files.cpp base/json.cpp base/log.cpp base/redactor.cpp base/regex.cpp base/text.cpp
  LINK Boost::headers RapidJSON re2::re2 spdlog::spdlog Threads::Threads)

graft_library(graft_plugins
  plugin/call_frame.cpp plugin/instance.cpp plugin/monitor.cpp plugin/plugin.cpp plugin/preset.cpp plugin/registry.cpp
  LINK graft_base ${CMAKE_DL_LIBS})
target_compile_definitions(graft_plugins PRIVATE BOOST_DLL_USE_STD_FS)

graft_library(graft_config
  config/option_check.cpp
  LINK graft_plugins)
