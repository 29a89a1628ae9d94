#pragma once

#include <array>
#include <map>

#include "plan/space/legal_points.h"
#include "project/init/t1_file.h"
#include "results/run.h"

namespace launchtune {

/// A T1 file's parameters, conditions and sizes, in a config's terms. A parameter that is a side of
/// the block becomes that side, and a macro that follows it.
class T1Space {
 public:
  T1Space(T1File& file, const T1File::Json& kernel);

  /// In a config's syntax. What cannot be read is named in the file's losses, and becomes
  /// kPlaceholder.
  std::string expression(const std::string& python, const std::string& what);

  /// The kernel's `problem`, `baseline` and `sweep`.
  [[nodiscard]] std::string text() const;
  /// For `compile.define`.
  [[nodiscard]] std::vector<std::string> block_macros() const;
  /// As expressions.
  [[nodiscard]] const std::vector<std::string>& problem_sizes() const { return problem_sizes_; }
  /// Nothing if a part of the space was lost, or if it is larger than a run may be.
  [[nodiscard]] std::optional<std::size_t> size() const { return size_; }

 private:
  struct Parameter {
    std::string name;
    std::vector<Datum> values;          ///< Empty if they could not be read.
    std::optional<std::size_t> chosen;  ///< The baseline's value.
    std::optional<std::size_t> side;
    std::size_t slot = 0;
  };

  void read_parameter(const T1File::Json& json);
  void read_problem_sizes(const T1File::Json& kernel);
  void name_parameters(const std::array<std::string, 3>& sides);
  void derive_side(std::size_t axis, const std::string& python);
  void choose_baseline();
  [[nodiscard]] std::vector<Factor> factors() const;

  T1File& file_;
  std::vector<Parameter>
      parameters_;  ///< With one that has no name for each side that is no parameter.
  Scope scope_;
  Bindings bindings_ = Bindings(scope_.size());
  std::map<std::string, std::string> spellings_;
  std::vector<std::string> problem_;
  std::vector<std::string> problem_sizes_;
  std::vector<std::string> conditions_;
  std::optional<std::size_t> size_;
};

}  // namespace launchtune
