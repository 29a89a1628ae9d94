#include "plan/compile/needed_objects.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/cubin.h"
#include "plan/compile/fatbin.h"

namespace launchtune {
namespace {

struct LinkSymbols {
  std::set<std::string> defined;
  std::set<std::string> used;

  void add(const Elf& cubin) {
    for (const Elf::Symbol& symbol : cubin.symbols) {
      if (symbol.entry.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.entry.st_info) != STB_LOCAL)
        defined.emplace(symbol.name);
    }
    for (const std::string& name : undefined_symbols(cubin)) {
      if (!is_one_of(name, "malloc free vprintf") && !name.starts_with("__")) used.insert(name);
    }
  }
  [[nodiscard]] bool lacks(const std::string& name) const {
    return used.contains(name) && !defined.contains(name);
  }
};

LinkSymbols symbols_in(const fs::path& object, int architecture) {
  LinkSymbols symbols;
  try {
    for_each_relocatable_cubin(read_file(object), architecture,
                               [&](std::string_view cubin) { symbols.add(Elf(cubin)); });
  } catch (const std::runtime_error&) {
    return {};  // it is not built yet; if it is needed, the link names what is missing
  }
  return symbols;
}

}  // namespace

std::vector<fs::path> needed_objects(const std::vector<std::string>& cubins,
                                     const std::vector<fs::path>& objects) {
  LinkSymbols linked;
  for (const std::string& cubin : cubins) linked.add(Elf(cubin));
  const auto is_lacking = [&](const std::string& name) { return linked.lacks(name); };
  if (std::ranges::none_of(linked.used, is_lacking)) return {};

  const int architecture = std::stoi(architecture_of(Elf(cubins.at(0))).substr(3));
  std::vector<LinkSymbols> offers;
  offers.reserve(objects.size());
  for (const fs::path& object : objects) offers.push_back(symbols_in(object, architecture));
  std::vector<fs::path> needed;
  for (;;) {
    const auto offer = std::ranges::find_if(offers, [&](const LinkSymbols& each) {
      return std::ranges::any_of(each.defined, is_lacking);
    });
    if (offer == offers.end()) return needed;
    needed.push_back(objects[offer - offers.begin()]);
    linked.defined.insert(offer->defined.begin(), offer->defined.end());
    linked.used.insert(offer->used.begin(), offer->used.end());
  }
}

}  // namespace launchtune
