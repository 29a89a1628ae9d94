#pragma once

#include <launchtune/host.h>

#include <optional>
#include <semaphore>
#include <string>
#include <vector>

#include "gpu/protocol/device.h"

namespace launchtune {

/// The worker's end of <launchtune/host.h>. It takes down what the user's function says, and lets
/// that function's thread and the worker's take turns, so that only one of them runs at a time.
class Recorder final : public abi1::Host {
 public:
  explicit Recorder(Registration registration) : registration_(std::move(registration)) {}

  /// On the user's thread, as its last act.
  void leave();
  /// On the worker's thread: waits until the user's function reaches its loop or has left.
  void await_user();
  /// Hands over one request, and waits likewise.
  void ask(abi1::Request request, const Launch& launch);

  std::vector<Declaration> buffers;
  bool checks_output = false;
  Proposal proposal;  ///< The answer to the last request.
  bool has_left = false;
  std::optional<std::string> exception;
  std::string mistake;  ///< The first call that made no sense.

 private:
  abi1::Setting setting(abi1::Group group, std::size_t index) noexcept override;
  const char* config_folder() noexcept override { return registration_.config_folder.c_str(); }
  std::size_t declare(const abi1::Buffer& buffer) noexcept override;
  void set_checking(std::size_t buffer, const abi1::Checking& checking) noexcept override;
  void set_symbol(const char* name, const void* bytes, std::size_t size) noexcept override;
  void take_over_check() noexcept override;
  abi1::Request next() noexcept override;
  abi1::Shape block() noexcept override { return {block_[0], block_[1], block_[2]}; }
  abi1::Shape grid() noexcept override {
    return {proposal.grid[0], proposal.grid[1], proposal.grid[2]};
  }
  void set_grid(abi1::Shape grid) noexcept override;
  void set_shared_bytes(std::int64_t bytes) noexcept override;
  void set_argument(std::size_t place, abi1::Kind kind, const void* bytes,
                    std::size_t size) noexcept override;
  void set_count(const char* buffer, std::uint64_t count) noexcept override;
  void reject(const char* reason) noexcept override {
    proposal.rejected = *reason != '\0' ? reason : "no reason given";
  }
  void fail(const char* what) noexcept override { exception = what; }

  /// Notes a mistake unless `holds`, and returns it.
  bool expect(bool holds, const std::string& otherwise);

  Registration registration_;
  std::vector<Bytes> shared_symbols_;
  bool in_loop_ = false;
  abi1::Request request_ = abi1::Request::launch;
  Dim3 block_{1, 1, 1};
  std::vector<Setting> parameters_;
  std::binary_semaphore users_turn_{0};
  std::binary_semaphore workers_turn_{0};
};

}  // namespace launchtune
