#include "project/export/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/cubin.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/macros.h"
#include "plan/compile/names.h"
#include "plan/compile/source_scan.h"
#include "plan/compile/written_caps.h"
#include "project/export/files.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

using Judgement = std::pair<CheckResult::Kind, std::string>;
using enum CheckResult::Kind;

/// A kernel as a built file holds it.
struct Copy {
  std::string file;
  std::string symbol;
  bool is_private = false;  ///< Static, or in an anonymous namespace: another file's of the same
                            ///< name is another kernel.
  KernelFacts facts;
  bool is_beside_strings = false;  ///< Its module has an assert or a printf.
};

/// What the built files hold of one shipped kernel.
struct Holdings {
  bool has_architecture = false;
  std::vector<Copy> copies;  ///< Of every instance and overload.
  bool has_header = false;
  std::set<std::string> launch_marks;
};

std::string plain_name(std::string_view entry_or_symbol) {
  return function_name(source_name(entry_or_symbol));
}

bool has_strings(const Elf& cubin) {
  return std::ranges::any_of(undefined_symbols(cubin), [](const std::string& name) {
    return is_one_of(name, "vprintf __assertfail");
  });
}

void take_copies(const Elf& cubin, const fs::path& file, const Shipped& kernel,
                 Holdings& holdings) {
  holdings.has_architecture = true;
  const std::string wanted = plain_name(kernel.entry);
  for (const std::string& symbol : kernel_symbols(cubin)) {
    if (plain_name(symbol) != wanted) continue;
    const auto entry = std::ranges::find(cubin.symbols, symbol, &Elf::Symbol::name)->entry;
    holdings.copies.push_back({file, symbol, ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
                               kernel_facts(cubin, symbol), has_strings(cubin)});
  }
}

void search(const fs::path& file, const Shipment& shipment, std::vector<Holdings>& all) {
  check_regular_file(file, {});
  const std::string bytes = read_input(file, {});
  try {
    for (const auto& build : shipment.builds) {
      for_each_cubin(bytes, build.first, [&](std::string_view image) {
        const Elf cubin(image);
        for (std::size_t i = 0; i < all.size(); ++i) {
          if (shipment.kernels[i].subject->arch == build.first)
            take_copies(cubin, file, shipment.kernels[i], all[i]);
        }
      });
    }
  } catch (const UnreadableBinary& error) {
    throw InputError(Location::of_file(file),
                     fmt::format("cannot read its GPU code: {}", error.what()),
                     "Give the built program, library, object file or cubin itself, not a script "
                     "that starts it.");
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Shipped& kernel = shipment.kernels[i];
    if (!contains(bytes, kernel_mark(*kernel.subject))) continue;
    all[i].has_header = true;
    for (const Pick& pick : kernel.picks) {
      if (std::string mark = launch_mark(*kernel.subject, pick); contains(bytes, mark))
        all[i].launch_marks.insert(std::move(mark));
    }
  }
}

/// A run without an origin has only the stricter hash, which also covers the data of the kernel's
/// file.
bool has_code_of(const Copy& copy, const Sweep& sweep, const Row& row) {
  if (!row.resources) return false;
  const std::string& code = row.resources->code_hash;
  if (sweep.origin && sweep.origin->kernel_hashes.contains(code))
    return sweep.origin->kernel_hashes.at(code) == copy.facts.kernel_hash;
  return code == code_hash_of(copy.facts, copy.facts.registers, copy.facts.static_shared_bytes);
}

std::string describe_other_code(const Copy& copy, const Shipped& kernel, const Shipment& shipment) {
  const Sweep& sweep = *kernel.any_size.sweep;
  const Row& won = *kernel.any_size.row;
  std::string text = fmt::format(
      "{} holds different code for {}, with {} registers against the winner's {}", copy.file,
      source_name(copy.symbol), copy.facts.registers, won.resources->registers);
  const Row* same = nullptr;
  for (const Row& row : sweep.rows) {
    if (has_code_of(copy, sweep, row) &&
        (same == nullptr || (same->configuration.block != won.configuration.block &&
                             row.configuration.block == won.configuration.block)))
      same = &row;
  }
  const std::string flags = join(kernel.flags.words(), " ");
  const std::string apply =
      kernel.maxnreg
          ? fmt::format("Give it {}, as the exported patch does{}.",
                        maxnreg_attribute(*kernel.maxnreg),
                        flags.empty() ? "" : ", and build it with " + flags)
          : fmt::format("Build {} with {}, as the exported CMake function does{}.",
                        kernel.subject->source.filename().string(),
                        flags.empty() ? "no cap" : flags,
                        contains(kernel.entry, "<") ? ", and launch " + kernel.entry : "");
  if (same != nullptr) return fmt::format("{}: that of ({}). {}", text, describe_row(*same), apply);
  const bool may_have_moved_strings =
      copy.is_beside_strings && copy.facts.registers == won.resources->registers &&
      std::ranges::any_of(shipment.kernels, [](const Shipped& each) {
        return contains(source_name(each.entry), "<");
      });
  return fmt::format(
      "{}, which was never measured. {} If it has that, then its other flags or its toolkit differ "
      "from the run's ({} {}): tune with `compile.database`.{}",
      text, apply, won.resources->compiler, kernel.subject->run->environment.toolkit,
      may_have_moved_strings
          ? " Or instantiating a template has only moved the strings of an assert or a printf: "
            "run again with this build's PTX as the `source`, and the .cu file as `defined_in`."
          : "");
}

/// Another instance may happen to have the winner's code. A config may spell its instance otherwise
/// than the symbol does, and then any counts.
std::vector<Copy> copies_of_instance(const Shipped& kernel, const Holdings& holdings) {
  const auto spelt = [](std::string_view name) { return replace_all(source_name(name), " ", ""); };
  std::vector<Copy> named;
  std::ranges::copy_if(holdings.copies, std::back_inserter(named),
                       [&](const Copy& copy) { return spelt(copy.symbol) == spelt(kernel.entry); });
  return named.empty() ? holdings.copies : named;
}

Judgement judge_code(const Shipped& kernel, const Holdings& holdings, const Shipment& shipment) {
  if (!holdings.has_architecture) {
    return {failed,
            fmt::format(
                "there is no machine code for sm_{0}. Add {0} to CUDA_ARCHITECTURES: PTX is "
                "compiled again by the driver. If the kernel is in a shared library, check that.",
                kernel.subject->arch)};
  }
  if (holdings.copies.empty()) {
    return {
        failed,
        fmt::format(
            "there is no kernel {}. If it is in a shared library, name that with another --check.",
            plain_name(kernel.entry))};
  }
  const auto has_won = [&](const Copy& copy) {
    return std::ranges::all_of(
        kernel.picks, [&](const Pick& pick) { return has_code_of(copy, *pick.sweep, *pick.row); });
  };
  const std::vector<Copy> copies = copies_of_instance(kernel, holdings);
  const auto winner = std::ranges::find_if(copies, has_won);
  if (winner == copies.end()) return {failed, describe_other_code(copies[0], kernel, shipment)};
  for (const Copy& copy : copies) {
    if (copy.symbol != winner->symbol || winner->is_private || has_won(copy)) continue;
    return {failed, fmt::format("{} is compiled twice, and {} also holds code that did not win, "
                                "which may be what runs. Instantiate it in one source only.",
                                source_name(copy.symbol), copy.file)};
  }
  return {passed, fmt::format("{} holds the code that won ({}; {} registers)", winner->file,
                              describe_row(*kernel.any_size.row), winner->facts.registers)};
}

Judgement judge_launch(const Shipped& kernel, const Holdings& holdings) {
  if (!holdings.has_header)
    return {
        unknown,
        "no trace of the exported header, so the block that it is launched with is not checked"};
  for (const Pick& pick : kernel.picks) {
    if (holdings.launch_marks.contains(launch_mark(*kernel.subject, pick))) continue;
    return {
        failed,
        fmt::format(
            "it was built with a header that does not give {}. Export these runs, and build again.",
            describe_row(*pick.row))};
  }
  return {passed, "it was built with the header that gives the winner's launch"};
}

/// Without a list of the files, only all of them together can be compared.
std::vector<std::string> changes_by_scan(const Subject& subject, const Sweep& sweep) {
  std::vector<fs::path> includes;
  for (const std::string& flag : sweep.rows[sweep.baseline].flags) {
    if (flag.starts_with("-I")) includes.push_back(subject.run_folder / flag.substr(2));
  }
  if (scan_source(subject.source, includes, {}).own_hash == sweep.source_hash) return {};
  return {fs::proximate(subject.source).string() + " or one of its headers"};
}

/// What the patch changes does not count, since the code shows whether that is right.
std::vector<std::string> changed_files(const Subject& subject, const Origin& origin) {
  std::vector<std::string> changed;
  for (const auto& [name, hash] : origin.files) {
    const fs::path file = subject.config_folder / name;
    const auto capped = origin.capped_files.find(name);
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
      const std::string text = read_input(file, {});
      if (Hasher().add(text).finish() == hash ||
          hash_beside_patch(text, origin.patched_macros) ==
              (capped != origin.capped_files.end() ? capped->second : hash))
        continue;
    }
    changed.push_back(fs::proximate(file));
  }
  return changed;
}

Judgement judge_sources(const Subject& subject) {
  const std::string source = fs::proximate(subject.source);
  std::error_code ignored;
  if (!fs::is_regular_file(subject.source, ignored))
    return {failed,
            fmt::format("its source {} is missing. Name the config's folder with --config-dir.",
                        source)};
  const Sweep& sweep = *subject.sizes[0];
  const std::vector<std::string> changed =
      sweep.origin ? changed_files(subject, *sweep.origin) : changes_by_scan(subject, sweep);
  if (changed.empty()) return {passed, source + " and its headers are as they were in the run"};
  return {failed, fmt::format("{} changed after the run. Run again, export, and build.",
                              join(changed, ", "))};
}

}  // namespace

std::vector<CheckResult> check_release(const Shipment& shipment,
                                       const std::vector<fs::path>& binaries) {
  std::vector<Holdings> holdings(shipment.kernels.size());
  for (const fs::path& file : binaries) search(file, shipment, holdings);
  std::vector<CheckResult> results;
  for (std::size_t i = 0; i < holdings.size(); ++i) {
    const Shipped& kernel = shipment.kernels[i];
    const std::string name =
        printable(fmt::format("{} sm_{}", kernel.subject->name(), kernel.subject->arch));
    for (const auto& [kind, text] :
         {judge_code(kernel, holdings[i], shipment), judge_launch(kernel, holdings[i]),
          judge_sources(*kernel.subject)})
      results.push_back({kind, name, printable(text)});
  }
  return results;
}

}  // namespace launchtune
