#include "plan/compile/wrapper.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

std::string include_line(const std::string& path) {
  return fmt::format(fmt::runtime(contains(path, "\"") ? "#include <{}>\n" : "#include \"{}\"\n"),
                     path);
}

/// Fails the compilation if a swept macro has come to mean something else. A redefinition is only a
/// warning, and after an #undef not even that.
std::string guard_swept_macros(const Unit& unit) {
  if (unit.swept.empty()) return "";
  std::string text = R"(#define LAUNCHTUNE_SPELL(...) #__VA_ARGS__
#define LAUNCHTUNE_EXPAND(...) LAUNCHTUNE_SPELL(__VA_ARGS__)
__host__ __device__ constexpr bool launchtune_same(const char* a, const char* b) {
  return *a == *b && (*a == 0 || launchtune_same(a + 1, b + 1));
}
)";
  for (const auto& [name, value] : unit.defines) {
    if (std::ranges::count(unit.swept, name) == 0) continue;
    text += fmt::format(R"(#ifdef {0}
#define LAUNCHTUNE_GIVEN_{0} {1}
static_assert(launchtune_same(LAUNCHTUNE_EXPAND({0}), LAUNCHTUNE_EXPAND(LAUNCHTUNE_GIVEN_{0})), "{2}{0};");
#endif
)",
                        name, value, kRedefinedMark);
  }
  return text;
}

}  // namespace

bool belongs_on_command_line(const std::string& name, const std::string& value) {
  return (name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA_")) &&
         is_identifier(name) && std::ranges::all_of(value, is_word_character);
}

std::string wrapper_text(const Unit& unit) {
  std::string text;
  for (const auto& [name, value] : unit.defines) {
    if (!belongs_on_command_line(name, value)) text += fmt::format("#define {} {}\n", name, value);
  }
  for (const fs::path& header : unit.pre_includes) text += include_line(header);
  text += include_line(fs::absolute(unit.source)) + guard_swept_macros(unit) + unit.epilogue;
  if (unit.instance.empty()) return text;
  // Taking the kernel's address in device code would also instantiate it, but changes the file's
  // register counts.
  return text + fmt::format(
                    "#line 1 \"{0}\"\ntemplate <class launchtune_F, launchtune_F> __global__ void "
                    "{1}() {{}} template __global__ void {1}<decltype(&{2}), &{2}>();\n",
                    kInstanceFile, kInstanceMarker, unit.instance);
}

}  // namespace launchtune
