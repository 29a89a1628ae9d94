#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace launchtune {

/// How long work speaks to its caller. By default nobody listens.
struct Feedback {
  /// How far a stage of a sweep has come. It is called often, and `total` is 0 where it is not
  /// known.
  std::function<void(const std::string& sweep, std::string_view stage, std::size_t done,
                     std::size_t total)>
      progress = [](const std::string&, std::string_view, std::size_t, std::size_t) {};
  /// What the user should know at once.
  std::function<void(const std::string& text)> notice = [](const std::string&) {};
  /// No progress will follow for now, and something else is about to print.
  std::function<void()> pause = [] {};
};

}  // namespace launchtune
