#include "project/program/source_places.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <span>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/declarations.h"
#include "plan/compile/names.h"
#include "plan/compile/tokens.h"
#include "plan/spec/spec.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostEntriesVisited = 50'000;
constexpr std::size_t kLargestSourceRead = 8 << 20;
constexpr std::size_t kMostSourceBytes = 256 << 20;

using SourceText = std::pair<fs::path, std::string>;
using SourceTokens = std::span<const std::string_view>;

/// Empty unless it is a readable file that may define or launch a kernel.
std::string cuda_text_of(const fs::path& file) {
  std::error_code error;
  if (!is_one_of(file.extension().string(), ".cu .cuh .h .hh .hpp .hxx .inl .inc .cpp .cc .cxx") ||
      !fs::is_regular_file(file, error))
    return "";
  try {
    std::string text = read_file(file, kLargestSourceRead);
    const bool has_cuda =
        contains(text, "__global__") || contains(text, "<<<") || contains(text, "cudaLaunch");
    return has_cuda ? text : "";
  } catch (const std::system_error&) {
    return "";
  }
}

std::string place_in(const SourceText& source, std::size_t offset) {
  const std::string_view before = std::string_view(source.second).substr(0, offset);
  return fmt::format("{}:{}", fs::proximate(source.first).string(),
                     1 + std::ranges::count(before, '\n'));
}

bool opens_launch(SourceTokens rest) {
  return rest.size() >= 3 && std::ranges::count(rest.first(3), "<") == 3;
}

/// Whether the name at this place is launched, with chevrons or by one of the runtime's calls.
bool is_launched(SourceTokens tokens, std::size_t name) {
  constexpr std::size_t kLongestCast = 10;
  const std::size_t first = name - std::min(name, kLongestCast);
  for (std::size_t at = name; at-- > first && tokens[at] != ";";) {
    if (tokens[at].starts_with("cudaLaunch")) return true;
  }
  SourceTokens rest = tokens.subspan(name + 1);
  if (opens_launch(rest)) return true;
  for (int depth = 0; !rest.empty() && rest[0] != ";" && (depth > 0 || rest[0] == "<");) {
    depth += rest[0] == "<" ? 1 : rest[0] == ">" ? -1 : 0;
    rest = rest.subspan(1);
    if (depth == 0) return opens_launch(rest);
  }
  return false;
}

std::vector<KernelPlaces> definitions_among(const std::vector<SourceText>& sources,
                                            const std::string& name) {
  std::vector<KernelPlaces> found;
  for (const SourceText& source : sources) {
    if (!contains(source.second, name)) continue;
    Declarations written;
    read_declarations(source.second, written);
    const auto kernel = std::ranges::find(
        written.kernels, name, [](const WrittenKernel& each) { return function_name(each.name); });
    if (kernel != written.kernels.end())
      found.push_back({source.first, place_in(source, kernel->name_start)});
  }
  return found;
}

void add_launches(const SourceText& source, const std::string& name,
                  std::vector<std::string>& places) {
  if (!contains(source.second, name)) return;
  const std::vector<std::string_view> tokens = tokens_of(source.second);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != name || !is_launched(tokens, at)) continue;
    std::string place = place_in(source, tokens[at].data() - source.second.data());
    if (std::ranges::count(places, place) == 0) places.push_back(std::move(place));
  }
}

}  // namespace

SourceTree::SourceTree(const std::vector<fs::path>& roots) {
  std::error_code ignored;
  std::deque<fs::path> waiting;
  for (const fs::path& root : roots) waiting.push_back(fs::weakly_canonical(root, ignored));
  std::set<fs::path> seen;
  for (std::size_t bytes = 0; !waiting.empty() && bytes < kMostSourceBytes; waiting.pop_front()) {
    const fs::path& path = waiting.front();
    if (!seen.insert(path).second) continue;
    if (std::string text = cuda_text_of(path); !text.empty())
      bytes += files_.emplace_back(path, std::move(text)).second.size();
    for (fs::directory_iterator entry(path, ignored);
         entry != fs::directory_iterator() && seen.size() + waiting.size() < kMostEntriesVisited;
         entry.increment(ignored)) {
      if (!entry->is_symlink(ignored) && !entry->path().filename().string().starts_with('.'))
        waiting.push_back(entry->path());
    }
  }
  std::ranges::sort(files_);
}

KernelPlaces SourceTree::places_of(const std::string& symbol,
                                   const std::vector<fs::path>& known) const {
  const std::string name = function_name(source_name(symbol));
  if (name.empty()) return {};
  const std::vector<SourceText> named = SourceTree(known).files_;
  std::vector<KernelPlaces> found = definitions_among(named, name);
  const std::vector<KernelPlaces> in_tree = definitions_among(files_, name);
  if (found.empty()) found = in_tree;
  if (found.size() != 1) return {};

  for (const SourceText& source : named) add_launches(source, name, found[0].launches);
  // Where another file has a kernel of this name, a launch may be that one's.
  if (std::ranges::count(in_tree, found[0].file, &KernelPlaces::file) == std::ssize(in_tree)) {
    for (const SourceText& source : files_) add_launches(source, name, found[0].launches);
  }
  return found[0];
}

}  // namespace launchtune
