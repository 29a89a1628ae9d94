// The real launchtune-capture.so, under a stand-in for the driver.

#include <poll.h>

#include "base/process.h"
#include "project/capture/injected/wire.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

// As a library, it starts the injected one as the driver does. Its version is too old to go on.
constexpr const char* kLoader = R"(#include <dlfcn.h>
extern "C" int cuDriverGetVersion(int* version) { return *version = 11080, 0; }
extern "C" void load(const char* file) {
  reinterpret_cast<int (*)()>(dlsym(dlopen(file, RTLD_LAZY), "InitializeInjection"))();
})";

constexpr const char* kProgram = R"(#include <dlfcn.h>
int main(int count, char** words) {
  for (int i = 2; i < count; ++i)
    reinterpret_cast<void (*)(const char*)>(dlsym(dlopen(words[i], RTLD_LAZY), "load"))(words[1]);
})";

class Injection : public ::testing::Test {
 protected:
  Injection() {
    write_file(folder.path() / "loader.cpp", kLoader);
    write_file(folder.path() / "program.cpp", kProgram);
    build({"-shared", "-fPIC", "loader.cpp", "-o", "libcuda.so.1"});
    build({"-shared", "-fPIC", "loader.cpp", "-o", "libnvidia-opencl.so.1"});
    build({"program.cpp", "-ldl", "-o", "program"});
    const sockaddr_un address = Link::address_of(socket_path);
    EXPECT_EQ(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(listen(listener.get(), 1), 0);
  }

  void build(std::vector<std::string> words) {
    words.insert(words.begin(), find_in_path("c++").value());
    const Finished built = run_to_end({words, folder.path()});
    EXPECT_EQ(built.status, 0) << built.output;
  }

  /// A program in which these libraries start the injected one, in turn.
  Command program_with(std::vector<std::string> libraries) {
    libraries.insert(libraries.begin(),
                     {folder.path() / "program",
                      fs::path(LAUNCHTUNE_PROGRAM).replace_filename("launchtune-capture.so")});
    return {libraries,
            {},
            {"LD_LIBRARY_PATH=" + folder.path().string(),
             std::string(kSocketVariable) + "=" + socket_path}};
  }

  bool is_called_within(int milliseconds) {
    pollfd waiting{listener.get(), POLLIN, 0};
    return poll(&waiting, 1, milliseconds) > 0;
  }

  TempDir folder;
  std::string socket_path = folder.path() / "socket";
  Descriptor listener{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

TEST_F(Injection, ASecondStartDoesNotWaitForSettingsAgain) {
  Process program(program_with({"libcuda.so.1", "libcuda.so.1"}), {});
  ASSERT_TRUE(is_called_within(30'000));
  Link link(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  link.send("settings", CaptureSettings());
  EXPECT_EQ(link.receive().at(0), "problem");
  EXPECT_EQ(program.wait_for(30), 0);
}

TEST_F(Injection, AStartByOpenClIsIgnored) {
  Process program(program_with({"libnvidia-opencl.so.1"}), {});
  EXPECT_EQ(program.wait_for(30), 0);
  EXPECT_FALSE(is_called_within(0));
}

}  // namespace
}  // namespace launchtune::test
