// `__maxnreg__(N)` in the text of a source.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

/// "__maxnreg__(40)".
std::string maxnreg_attribute(int cap);

/// An explicit instantiation that caps one instance of a template, such as `k<4>`. With decltype it
/// need not spell the parameters. A global kernel is named `::k` there, since `using namespace std`
/// may bring in another `k`.
std::string capped_instantiation(std::string_view instance, bool is_global, int cap);

/// Such a statement in a source, with the one space before it.
struct CappedInstantiation {
  std::size_t start = 0;
  std::size_t end = 0;
  std::string cap;
  std::string instance;  ///< Without white space.
};

std::vector<CappedInstantiation> capped_instantiations(std::string_view code);

/// The text without those statements, and without any other such attribute and the one space after
/// it. Every line end outside those statements stays.
std::string without_maxnreg(std::string_view code);

}  // namespace launchtune
