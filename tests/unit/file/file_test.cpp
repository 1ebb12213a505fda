#include "plugins/file/file.hpp"

#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <graft/outputs.hpp>

#include "core/base/files.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

namespace {

struct Folder {
  Folder() { fs::create_directory(root); }
  Folder(const Folder&) = delete;
  ~Folder() { fs::remove_all(outer); }

  void append(std::string_view content, const char* name = "f") const {
    std::ofstream(root / name, std::ios::app | std::ios::binary) << content;
  }
  core::Config config(core::Config own) const {
    return core::overlaid({{"plugins.file.root", root}, {"file", "f"}}, std::move(own));
  }

  fs::path outer = ::mkdtemp((fs::temp_directory_path() / "graft-XXXXXX").string().data());
  fs::path root = outer / "root";
};

struct Source : test::Harness {
  explicit Source(const Folder& folder, core::Config own = {}, std::span<const graft_source_offset> from = {})
      : Harness(file::file_source(), folder.config(core::overlaid({{"topic", "t"}}, std::move(own)))) {
    call(&graft_source::open, from.data(), from.size());
  }

  // A change of file takes a poll that gives nothing.
  Lines drain() {
    Lines lines;
    for (int empty_polls = 0; empty_polls < 3;) {
      graft_poll poll{sizeof(graft_poll)};
      call(&graft_source::poll, &poll);
      empty_polls += poll.records.count == 0 ? 1 : 0;
      if (poll.offset_count > 0) stored = {poll.offsets, poll.offset_count};
      for (const Record& record : std::span(poll.records.items, poll.records.count)) {
        lines.emplace_back(is_null(record.value) ? rejections().at(0).message : view(record.value));
      }
    }
    return lines;
  }

  std::span<const graft_source_offset> stored;
};

void write(const Folder& folder, core::Config own, std::string_view json = "1") {
  test::Harness sink(file::file_sink(), folder.config(std::move(own)));
  const Record record{text("t"), 2, 0, 7, 99, make_string("k"), parse_json(json, sink.arena()), {}};
  const Item item{&record};
  const Batch batch{sizeof(Batch), 0, &item, 1};
  sink.call(&graft_sink::write, &batch);
}

}  // namespace

TEST_CASE_METHOD(Folder, "lines are the same wherever the writer pauses") {
  const std::string content = "\xEF\xBB\xBFone\r\n\r\ntw\xC3\xB6\rthree\n\nfour";
  for (size_t pause = 0; pause <= content.size(); ++pause) {
    fs::remove(root / "f");
    append(content.substr(0, pause));
    Source before(*this, {{"batch.size", "2"}});
    Lines lines = before.drain();
    append(content.substr(pause));
    std::ranges::copy(Source(*this, {}, before.stored).drain(), std::back_inserter(lines));
    REQUIRE(lines == Lines{"one", "", "tw\xC3\xB6", "three", ""});
  }
}

TEST_CASE_METHOD(Folder, "a file that was truncated or rewritten is read from its start") {
  append("one\ntwo\n");
  Source source(*this);
  CHECK(source.drain().size() == 2);
  fs::resize_file(root / "f", 0);
  append("a\n");
  CHECK(source.drain() == Lines{"a"});
  fs::resize_file(root / "f", 0);
  append("b\nlonger\n");
  CHECK(source.drain() == Lines{"b", "longer"});
}

TEST_CASE_METHOD(Folder, "a file that was rotated while the task was down is finished first") {
  append(std::string(5000, 'x') + "\n");
  Source before(*this);
  CHECK(before.drain().size() == 1);
  fs::copy_file(root / "f", root / "sink-copy");
  append("two\n");
  append("other\n", "unrelated");
  fs::rename(root / "f", root / "f.2");
  Source after(*this, {}, before.stored);

  SECTION("the new file comes later") {
    CHECK(after.drain() == Lines{"two"});
    append("new\n");
    CHECK(after.drain() == Lines{"new"});
  }
  SECTION("the new file is there") {
    append("new\n");
    CHECK(after.drain() == Lines{"two", "new"});
  }
  SECTION("the old file is gone") {
    append("new\n");
    fs::rename(root / "f.2", outer / "away");
    fs::create_symlink(outer / "away", root / "f.link");
    CHECK_THROWS_WITH(after.drain(), ContainsSubstring("unread lines after byte 5001"));
    CHECK(Source(*this).drain() == Lines{"new"});
  }
  SECTION("another file came between") {
    append("between\n", "f.1");
    append("new\n");
    fs::last_write_time(root / "f.2", fs::last_write_time(root / "f.1") - std::chrono::hours(1));
    CHECK_THROWS_WITH(after.drain(), ContainsSubstring("f.2 has been read, and f.1 is newer"));
    append("between\n", "f.2");
    CHECK(Source(*this, {}, after.stored).drain() == Lines{"between", "new"});
  }
}

TEST_CASE_METHOD(Folder, "a file that is truncated under the task loses no line unseen") {
  append("one\ntw");
  Source source(*this);
  CHECK(source.drain() == Lines{"one"});
  append("o\n");
  fs::copy_file(root / "f", outer / "copy");
  fs::resize_file(root / "f", 0);
  append("new\n");
  CHECK_THROWS_WITH(source.drain(), ContainsSubstring("unread lines after byte 4"));
  fs::rename(outer / "copy", root / "f.1");
  CHECK(source.drain() == Lines{"two", "new"});
}

TEST_CASE_METHOD(Folder, "a replaced file is read to its end, and then its successor") {
  append("one\n");
  Source source(*this);
  CHECK(source.drain() == Lines{"one"});
  SECTION("rotated") {
    fs::rename(root / "f", root / "old");
    CHECK(source.drain().empty());
    append("");
    CHECK(source.drain().empty());
    append("two\nunended", "old");
    append("new\n");
    CHECK(source.drain() == Lines{"two", "unended", "new"});
  }
  SECTION("saved by an editor") {
    append("one\ntwo\n", "draft");
    fs::rename(root / "draft", root / "f");
    CHECK(source.drain() == Lines{"two"});
  }
}

TEST_CASE_METHOD(Folder, "what is no line of text is refused with its place") {
  CHECK_THROWS_WITH(Source(*this).drain(), ContainsSubstring("f does not exist yet"));
  const std::string long_line(2 << 20, 'x');
  append("ok\ncaf\xE9\n" + long_line + "\n");
  Source source(*this);
  CHECK((source.drain() == Lines{"ok", "the line at byte 3 of f is not UTF-8", long_line}));
  fs::resize_file(root / "f", 11 << 20);
  CHECK_THROWS_WITH(source.drain(), ContainsSubstring("longer than 8 MiB"));
  append("\xFF\xFE", "wide");
  CHECK_THROWS_WITH(Source(*this, {{"file", "wide"}}).drain(), ContainsSubstring("UTF-16"));
}

TEST_CASE_METHOD(Folder, "no name leads out of the root") {
  append("secret\n", "../outside");
  for (const std::string& name :
       Lines{"../outside", "a/../../outside", outer / "outside", outer / "root2/f", ".", "a/"}) {
    CHECK_THROWS_AS(Source(*this, {{"file", name}}), core::Refusal);
    CHECK_THROWS_AS(write(*this, {{"file", name}}), core::Refusal);
  }
  fs::create_symlink("../outside", root / "link");
  fs::create_directory_symlink(outer, root / "up");
  for (const char* name : {"link", "up/outside", "up/new"}) {
    CHECK_THROWS_WITH(Source(*this, {{"file", name}}).drain(), ContainsSubstring("leaves the worker's"));
    CHECK_THROWS_WITH(write(*this, {{"file", name}}), ContainsSubstring("leaves the worker's"));
  }
  fs::create_symlink("../new", root / "dangling");
  CHECK_THROWS_WITH(write(*this, {{"file", "dangling"}}), ContainsSubstring("a link to nothing"));
  CHECK_FALSE(fs::exists(outer / "new"));
  CHECK(core::read_file(outer / "outside") == "secret\n");

  REQUIRE(::mkfifo((root / "pipe").c_str(), 0600) == 0);
  CHECK_THROWS_WITH(Source(*this, {{"file", "pipe"}}).drain(), ContainsSubstring("not a regular file"));
  append("inside\n");
  fs::create_symlink(root / "f", root / "current");
  CHECK(Source(*this, {{"file", root / "current"}}).drain() == Lines{"inside"});
}

TEST_CASE_METHOD(Folder, "the sink writes each format, on a line of its own") {
  append("cut sho");
  write(*this, {}, R"({"a": [1, "x"]})");
  write(*this, {}, "null");
  write(*this, {{"format", "json"}}, R"("two\nlines")");
  write(*this, {{"format", "json-record"}});
  CHECK(core::read_file(root / "f") == R"(cut sho
{a=[1, x]}
null
"two\nlines"
{"topic":"t","partition":2,"offset":7,"timestamp":99,"key":"k","value":1,"headers":{}}
)");
}
