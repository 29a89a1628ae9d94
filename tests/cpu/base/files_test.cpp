#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "support/project.h"

namespace launchtune::test {
namespace {

class Files : public ::testing::Test {
 protected:
  Project project;
};

TEST_F(Files, ALinkIsWrittenThroughEvenIfItsFileIsMissing) {
  project.write("site/old.html", "old");
  for (const std::string name : {"old.html", "new.html"}) {
    fs::create_symlink("site/" + name, project.path(name));
    write_file(project.path(name), "page");
    EXPECT_TRUE(fs::is_symlink(project.path(name)));
    EXPECT_EQ(read_file(project.path("site/" + name)), "page");
  }
  fs::create_symlink("loop", project.path("loop"));
  EXPECT_THROW(write_file(project.path("loop"), "page"), EnvironmentError);
}

TEST_F(Files, APipeStaysAPipeAndNeedsAReader) {
  const fs::path pipe = project.path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THROW(write_file(pipe, "page"), EnvironmentError);

  const Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  write_file(pipe, "page");
  std::array<char, 8> bytes{};
  EXPECT_EQ(read(reader.get(), bytes.data(), bytes.size()), 4);
  EXPECT_STREQ(bytes.data(), "page");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Files, AReplacedFileKeepsItsPermissions) {
  const fs::path file = project.write("private", "old");
  fs::permissions(file, fs::perms::owner_all);
  write_file(file, "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
}

TEST_F(Files, AnInputOverItsLimitIsRefusedAndNotCutShort) {
  const fs::path file = project.write("input", "12345");
  EXPECT_EQ(read_input(file, {}, 5), "12345");
  EXPECT_THAT(input_error_of([&] { read_input(file, {}, 4); }), HasSubstr("larger than 4 bytes"));
  EXPECT_THAT(input_error_of([] { read_input("/dev/zero", {}, 4); }), HasSubstr("larger than"));
}

}  // namespace
}  // namespace launchtune::test
