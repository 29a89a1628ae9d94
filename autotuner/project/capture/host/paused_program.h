#pragma once

#include <functional>

#include "base/files.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// A process that waits just before or after the chosen launch. Each call throws LinkLost if it has
/// ended, and EnvironmentError if it could not do as asked.
class PausedProgram {
 public:
  /// `overhear` gets the news that its other threads send meanwhile.
  PausedProgram(Link& link, std::function<void(const nlohmann::json&)> overhear)
      : link_(link), overhear_(std::move(overhear)) {}

  Place locate(std::uint64_t address) { return ask("locate", address); }
  /// 0 if the kernel's module has no such variable.
  std::uint64_t address_of(const std::string& symbol) { return ask("variable", symbol); }
  /// It also brings the copies of their arrays up to date.
  std::vector<SeenTexture> textures() { return ask("textures"); }
  /// The program writes the file itself, a piece at a time.
  void save(AddressRange range, const fs::path& file) {
    ask("save", range, fs::absolute(file).string());
  }
  bool differs(AddressRange range, const fs::path& file) {
    return ask("differs", range, fs::absolute(file).string());
  }

 private:
  template <class... Parts>
  nlohmann::json ask(const char* word, const Parts&... parts) {
    link_.send(word, parts...);
    return await_reply();
  }
  nlohmann::json await_reply();

  Link& link_;
  std::function<void(const nlohmann::json&)> overhear_;
};

}  // namespace launchtune
