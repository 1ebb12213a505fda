// connectors/<hash>.json and offsets/<hash>.json, each replaced whole. A hash, because a name can be any text.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/file.h>

#include <array>
#include <mutex>
#include <stdexcept>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/cluster/state_store.hpp"

namespace graft::core {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

std::string file_name(const std::string& connector) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(connector.data()), connector.size(), digest.data());
  return fmt::format("{:02x}.json", fmt::join(digest, ""));
}

void write_state(const fs::path& file, const std::string& connector, const auto& write_members) {
  JsonWriter json;
  json.object([&] {
    json.key("format").value(format_version);
    json.key("name").value(connector);
    write_members(json);
  });
  replace_file(file, json.text());
}

std::string required_string(const rapidjson::Value& value) {
  if (!value.IsString()) throw std::invalid_argument("a member is missing or is not text");
  return std::string(string_of(value));
}

template <class Map>
Map required_map(const rapidjson::Value& object) {
  if (!object.IsObject()) throw std::invalid_argument("a member is missing or is not an object");
  Map map;
  for (const auto& [name, value] : object.GetObject()) map.emplace(string_of(name), required_string(value));
  return map;
}

// Going on without a file that cannot be read would lose a connector or repeat its records unseen.
auto read_state(const fs::path& file, const auto& read_members) {
  try {
    const rapidjson::Document document = parse_json(read_file(file));
    if (member_of(document, "format") != format_version) {
      throw std::invalid_argument(
          fmt::format("it is not of format {}; a newer Graft may have written it", format_version));
    }
    return read_members(document);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("The state file {} cannot be read: {}", file.string(), error.what()));
  }
}

class OffsetFile final : public OffsetStore {
 public:
  OffsetFile(fs::path file, std::string connector) : file_(std::move(file)), connector_(std::move(connector)) {}

  SourceOffsets load() override {
    if (!fs::exists(file_)) return {};
    return read_state(file_,
                      [](const auto& state) { return required_map<SourceOffsets>(member_of(state, "offsets")); });
  }

  void store(const SourceOffsets& changed) override {
    const std::scoped_lock lock(mutex_);
    SourceOffsets all = changed;
    all.merge(load());
    write_state(file_, connector_, [&](JsonWriter& json) { json.key("offsets").map(all); });
  }

 private:
  fs::path file_;
  std::string connector_;
  std::mutex mutex_;
};

fs::path private_folder(const fs::path& folder) {
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

class StateFolder final : public StateStore {
 public:
  explicit StateFolder(const fs::path& root)
      : lock_(private_folder(root) / "lock", O_RDWR | O_CREAT),
        connectors_(private_folder(root / "connectors")),
        offsets_(private_folder(root / "offsets")) {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
      throw std::runtime_error(
          fmt::format("Another worker uses the folder {}. Give each its own state.dir", root.string()));
    }
  }

  StoredConnectors load_connectors() override {
    StoredConnectors connectors;
    for (const fs::directory_entry& entry : fs::directory_iterator(connectors_)) {
      if (entry.path().extension() != ".json") continue;
      connectors.insert(read_state(entry.path(), [](const auto& state) {
        return std::pair(required_string(member_of(state, "name")),
                         StoredConnector{required_map<Config>(member_of(state, "config")),
                                         parse_target_state(required_string(member_of(state, "state")))});
      }));
    }
    return connectors;
  }

  void store_connector(const std::string& name, const StoredConnector& connector) override {
    write_state(connectors_ / file_name(name), name, [&](JsonWriter& json) {
      json.key("state").value(name_of(connector.target));
      json.key("config").map(connector.config);
    });
  }

  void remove_connector(const std::string& name) override {
    fs::remove(connectors_ / file_name(name));
    sync_folder(connectors_);
  }

  std::shared_ptr<OffsetStore> offsets(const std::string& connector) override {
    auto& file = offset_files_[connector];
    if (!file) file = std::make_shared<OffsetFile>(offsets_ / file_name(connector), connector);
    return file;
  }

 private:
  FileDescriptor lock_;
  fs::path connectors_;
  fs::path offsets_;
  std::map<std::string, std::shared_ptr<OffsetStore>> offset_files_;
};

}  // namespace

std::unique_ptr<StateStore> open_state_folder(const fs::path& folder) { return std::make_unique<StateFolder>(folder); }

}  // namespace graft::core
