#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace launchtune {

/// What the program exits with. After a signal, it is kSignalled plus the signal's number.
enum ExitStatus { kFine = 0, kFinding = 1, kBadInput = 2, kBadEnvironment = 3, kSignalled = 128 };

/// A place in a user's file. Line 0 means the file as a whole.
struct Location {
  std::shared_ptr<const std::string> file;
  int line = 0;

  static Location of_file(std::string path) {
    return {std::make_shared<const std::string>(std::move(path)), 0};
  }
  [[nodiscard]] Location at(int other_line) const { return {file, other_line}; }

  /// "file:line: ", "file: " or nothing, to stand in front of a message.
  [[nodiscard]] std::string prefix() const {
    if (!file) return {};
    return line > 0 ? *file + ":" + std::to_string(line) + ": " : *file + ": ";
  }
};

/// A failure that the user can fix: what is wrong, and what to do about it.
class Error : public std::runtime_error {
 public:
  Error(const std::string& problem, std::string remedy)
      : std::runtime_error(problem), remedy_(std::move(remedy)) {}
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

/// A mistake in a config, a data file, a stored run or the command line. Exit status 2.
class InputError : public Error {
 public:
  InputError(const Location& where, const std::string& problem, std::string remedy)
      : Error(where.prefix() + problem, std::move(remedy)) {}
};

/// Something missing or broken on this machine: the GPU, the compiler, the disk. Exit status 3.
class EnvironmentError : public Error {
 public:
  using Error::Error;
};

/// Work was abandoned because of a signal, or because its result is no longer wanted.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace launchtune
