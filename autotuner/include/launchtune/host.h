#pragma once

// The boundary between a registration library and launchtune's worker. Use <launchtune/register.h>,
// not this.
//
// Only plain data and virtual calls cross it, and no exception, so the two sides may come from
// different compilers. A built library must keep working, so nothing here changes: a new version
// gets a new namespace and a new entry point.

#include <cstddef>
#include <cstdint>

namespace launchtune::abi1 {

enum class Kind : int {
  other,
  signed_integer,
  unsigned_integer,
  floating,
  pointer,
  half,
  bfloat16
};
enum class Use : int { input, output, in_out };
enum class Comparison : int { automatic, sum, none };
enum class Group : int { problem, option, parameter };
enum class Request : int { stop, launch, check };

struct Shape {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
};

struct Setting {
  const char* name;  ///< Null past the last one.
  const char* text;
  const char* number;  ///< In decimal, or empty if the text is no number.
};

struct Buffer {
  const char* name;
  const void* address;
  std::uint64_t count;  ///< Of elements, each of `lanes` scalars.
  Kind kind;
  unsigned scalar_bytes;
  unsigned lanes;
  Use use;
};

struct Checking {
  Comparison comparison = Comparison::automatic;
  double absolute = -1;  ///< Negative for the default.
  double relative = -1;
};

class Host {
 public:
  virtual Setting setting(Group group, std::size_t index) noexcept = 0;
  virtual const char* config_folder() noexcept = 0;

  virtual std::size_t declare(const Buffer& buffer) noexcept = 0;
  virtual void set_checking(std::size_t buffer, const Checking& checking) noexcept = 0;
  virtual void set_symbol(const char* name, const void* bytes, std::size_t size) noexcept = 0;
  virtual void take_over_check() noexcept = 0;

  /// Ends the set-up or the last request, and waits for the next.
  virtual Request next() noexcept = 0;
  virtual Shape block() noexcept = 0;
  virtual Shape grid() noexcept = 0;
  virtual void set_grid(Shape grid) noexcept = 0;
  virtual void set_shared_bytes(std::int64_t bytes) noexcept = 0;
  virtual void set_argument(std::size_t place, Kind kind, const void* bytes,
                            std::size_t size) noexcept = 0;
  virtual void set_count(const char* buffer, std::uint64_t count) noexcept = 0;
  /// Of a launch: why it is skipped. Of a check: what is wrong.
  virtual void reject(const char* reason) noexcept = 0;
  /// An exception has left the user's function.
  virtual void fail(const char* what) noexcept = 0;

 protected:
  ~Host() = default;
};

struct Entry {
  const char* name;
  void (*run)(Host&) noexcept;
  const Entry* next;
};

/// The library's `extern "C" const Entry* launchtune_registrations_1()`.
constexpr const char* kEntryPoint = "launchtune_registrations_1";

}  // namespace launchtune::abi1
