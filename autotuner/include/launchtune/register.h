#pragma once

// Builds a kernel's arguments in your own C++17 code. Compile it into a shared library, which links
// nothing of launchtune, and name it under `registration` in the config.
//
//   void scale(launchtune::State& state) {
//     const int n = state.problem<int>("n");
//     thrust::device_vector<float> data(n, 1.0f);
//     state.in_out("data", data.data().get(), n);
//     for (auto& launch : state) launch.threads(n).arguments(data.data().get(), n);
//   }
//   LAUNCHTUNE_REGISTER(scale);

#include <launchtune/detail.h>

#include <exception>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

namespace launchtune {
inline namespace v1 {

/// A block or a grid: `x`, `y` and `z`.
using Shape = abi1::Shape;

/// The launch of one configuration. What you leave unset comes from the config's `threads`, `grid`
/// and `shared_bytes`.
class Setup {
 public:
  [[nodiscard]] Shape block() const { return host_.block(); }
  [[nodiscard]] Shape grid() const { return host_.grid(); }
  /// One of `sweep.parameters`, as a number or a std::string. Throws if it is not set or does not
  /// fit.
  template <class T = long long>
  [[nodiscard]] T parameter(const std::string& name) const {
    return abi1::setting<T>(host_, abi1::Group::parameter, name);
  }

  /// Sets the grid that covers this many work items.
  Setup& threads(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) {
    const Shape size = block();
    return grid((x + size.x - 1) / size.x, (y + size.y - 1) / size.y, (z + size.z - 1) / size.z);
  }
  Setup& grid(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) {
    host_.set_grid({x, y, z});
    return *this;
  }
  Setup& shared_bytes(std::int64_t bytes) {
    host_.set_shared_bytes(bytes);
    return *this;
  }
  /// Copies the kernel's arguments. Nothing is converted, so each must have the type that the
  /// kernel declares.
  template <class... Arguments>
  Setup& arguments(Arguments... values) {
    [[maybe_unused]] std::size_t place = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an argument may well be a pointer
    (host_.set_argument(place++, abi1::kind_of<Arguments>(), &values, sizeof(Arguments)), ...);
    return *this;
  }
  /// As State::symbol, for a value that depends on the configuration.
  template <class T>
  Setup& symbol(const std::string& name, const T& value) {
    abi1::set_symbol(host_, name, &value, 1);
    return *this;
  }
  /// This configuration uses only the first `elements` of a buffer, such as one partial sum for
  /// each block.
  Setup& count(const std::string& buffer, std::uint64_t elements) {
    host_.set_count(buffer.c_str(), elements);
    return *this;
  }
  /// Leaves this configuration out. Its row gives the reason.
  void skip(const std::string& reason) { host_.reject(reason.c_str()); }

 private:
  friend class State;
  explicit Setup(abi1::Host& host) : host_(host) {}

  abi1::Host& host_;
};

/// How a declared buffer is compared with what the baseline wrote.
class Output {
 public:
  /// An element passes if |value - reference| <= absolute + relative * |reference|.
  Output& tolerance(double absolute, double relative) {
    checking_.absolute = absolute;
    checking_.relative = relative;
    return update(checking_.comparison);
  }
  /// Compares only the sum of the elements.
  Output& check_sum() { return update(abi1::Comparison::sum); }
  /// For scratch space.
  Output& unchecked() { return update(abi1::Comparison::none); }

 private:
  friend class State;
  Output(abi1::Host& host, std::size_t buffer) : host_(host), buffer_(buffer) {}

  Output& update(abi1::Comparison comparison) {
    checking_.comparison = comparison;
    host_.set_checking(buffer_, checking_);
    return *this;
  }

  abi1::Host& host_;
  std::size_t buffer_;
  abi1::Checking checking_;
};

/// One kernel at one problem size. Declare its memory, then loop over the state once. The loop's
/// body describes a configuration and launches nothing: launchtune does that afterwards, while your
/// function's variables live on.
class State {
 public:
  explicit State(abi1::Host& host) : host_(host), launch_(host) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  /// A value of the config's `problem`. Throws if there is none, or if it does not fit.
  template <class T = long long>
  [[nodiscard]] T problem(const std::string& name) const {
    return abi1::setting<T>(host_, abi1::Group::problem, name);
  }
  /// A value of `registration.options`.
  template <class T = std::string>
  [[nodiscard]] T option(const std::string& name) const {
    return abi1::setting<T>(host_, abi1::Group::option, name);
  }
  /// A path that is relative to the config, made absolute.
  [[nodiscard]] std::string path(const std::string& name) const {
    return name[0] == '/' ? name : host_.config_folder() + ('/' + name);
  }

  /// Device memory that the kernel only reads.
  template <class T>
  void input(const std::string& name, const T* address, std::uint64_t count) {
    abi1::declare(host_, name, address, count, abi1::Use::input);
  }
  /// Device memory that the kernel only writes. It is poisoned before a checked launch.
  template <class T>
  Output output(const std::string& name, T* address, std::uint64_t count) {
    return {host_, abi1::declare(host_, name, address, count, abi1::Use::output)};
  }
  /// Device memory that the kernel changes. What it holds when the loop begins is put back before
  /// every launch.
  template <class T>
  Output in_out(const std::string& name, T* address, std::uint64_t count) {
    return {host_, abi1::declare(host_, name, address, count, abi1::Use::in_out)};
  }

  /// Sets a __constant__ or __device__ variable in every variant, from a host value or array.
  /// cudaMemcpyToSymbol cannot do that: it writes the copy in your library, which is not the one
  /// that is timed.
  template <class T>
  void symbol(const std::string& name, const T& value) {
    abi1::set_symbol(host_, name, &value, 1);
  }
  template <class T>
  void symbol(const std::string& name, const T* values, std::size_t count) {
    abi1::set_symbol(host_, name, values, count);
  }

  /// Judges each checked launch, in place of the comparison with the baseline. `judge` takes
  /// nothing or a `const Setup&`. It returns true, or an empty string, if the outputs are right,
  /// and else false or what is wrong.
  template <class Judge>
  void check(Judge judge) {
    check_ = [judge = std::move(judge)](const Setup& launch) mutable {
      if constexpr (std::is_invocable_v<Judge&>) {
        return abi1::complaint(judge());
      } else {
        return abi1::complaint(judge(launch));
      }
    };
    host_.take_over_check();
  }

  struct Iterator {
    State* state;
    Setup& operator*() const { return state->launch_; }
    void operator++() { state = state->advance() ? state : nullptr; }
    bool operator!=(const Iterator& other) const { return state != other.state; }
  };
  Iterator begin() { return {advance() ? this : nullptr}; }
  static Iterator end() { return {nullptr}; }

 private:
  bool advance() {
    for (;;) {
      const abi1::Request request = host_.next();
      if (request != abi1::Request::check) return request == abi1::Request::launch;
      if (const std::string wrong = check_(launch_); !wrong.empty()) host_.reject(wrong.c_str());
    }
  }

  abi1::Host& host_;
  Setup launch_;
  std::function<std::string(const Setup&)> check_;
};

}  // namespace v1

namespace abi1 {

template <void (*Function)(State&)>
void run(Host& host) noexcept {
  try {
    State state(host);
    Function(state);
  } catch (const std::exception& error) {
    host.fail(error.what());
  } catch (const char* text) {
    host.fail(text);
  } catch (...) {
    host.fail("an exception that is no std::exception");
  }
}

}  // namespace abi1
}  // namespace launchtune

/// Registers `void function(launchtune::State&)` under its own name.
#define LAUNCHTUNE_REGISTER(...) LAUNCHTUNE_REGISTER_AS(#__VA_ARGS__, __VA_ARGS__)

/// The same, under another name.
#define LAUNCHTUNE_REGISTER_AS(name, ...)                                               \
  static const ::launchtune::abi1::Link LAUNCHTUNE_JOIN(launchtune_link_, __COUNTER__)( \
      name, ::launchtune::abi1::run<__VA_ARGS__>)
