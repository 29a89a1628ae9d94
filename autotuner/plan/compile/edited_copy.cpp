#include "plan/compile/edited_copy.h"

#include <algorithm>

#include "base/text.h"
#include "plan/compile/macros.h"

namespace launchtune {

Unit edited_copy(const Unit& unit, const fs::path& root) {
  const auto folder_in_copy = [&](const fs::path& folder) {
    return root / fs::weakly_canonical(fs::absolute(folder)).relative_path();
  };
  const auto file_in_copy = [&](const fs::path& file) {
    return folder_in_copy(fs::absolute(file).parent_path()) / file.filename();
  };
  std::map<std::string, std::string> values;
  for (const auto& [name, value] : unit.defines) {
    if (std::ranges::count(unit.patched, name) > 0) values[name] = value;
  }
  for (const SourceScan::File& file : unit.scan->files) {
    std::string text = with_macro_values(read_input(file.path, {}), values);
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    fs::create_directories(file_in_copy(file.path).parent_path());
    // Errors and __FILE__ then name the user's file.
    write_file(file_in_copy(file.path),
               "#line 1 " + cpp_literal(fs::absolute(file.path).string()) + "\n" + text);
  }

  Unit copy = unit;
  copy.source = file_in_copy(unit.source);
  for (fs::path& header : copy.pre_includes) {
    if (header.is_absolute() && fs::exists(file_in_copy(header))) header = file_in_copy(header);
  }
  // The user's own folders come last, for any header that the scan could not follow.
  for (fs::path& folder : copy.includes) {
    folder = folder_in_copy(folder);
    fs::create_directories(folder);
  }
  copy.includes.insert(copy.includes.end(), unit.includes.begin(), unit.includes.end());
  if (unit.scan->has_computed_include)
    copy.includes.push_back(fs::absolute(unit.source).parent_path());
  return copy;
}

}  // namespace launchtune
