#include "project/program/swap_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "plan/compile/binary.h"
#include "plan/compile/ptx.h"
#include "plan/compile/ptx_uses.h"

namespace launchtune {
namespace {

constexpr std::string_view kCopyMark = "__launchtune_";

/// A cubin on its way, and the finalists whose code it has.
struct SwapModule {
  struct Member {
    Finalist* finalist = nullptr;
    std::string entry;
    std::string kernel_hash;  ///< Of the code that was measured.
  };

  const KernelCode* code = nullptr;
  std::string ptx;
  bool replaces_image = false;
  std::vector<Member> members;
  Build build;
};

std::string measured_hash(const Sweep& sweep, std::size_t row) {
  if (!sweep.origin) return "";
  const auto known = sweep.origin->kernel_hashes.find(sweep.rows[row].resources->code_hash);
  return known != sweep.origin->kernel_hashes.end() ? known->second : "";
}

bool uses_variables(const std::string& ptx, const std::string& symbol, const KernelCode& code) {
  const PtxUses uses = uses_of(ptx, symbol);
  return std::ranges::any_of(variables(Elf(code.program_cubin)), [&](const Variable& variable) {
    return !uses.is_complete || uses.variables.contains(variable.name);
  });
}

/// Why the cubin cannot stand in for the program's, or "".
std::string why_not_a_stand_in(const Elf& cubin, const Elf& program) {
  const std::vector<std::string> kernels = kernel_symbols(cubin);
  const std::vector<Variable> own = variables(cubin);
  const auto has_kernel = [&](const std::string& symbol) {
    return std::ranges::count(kernels, symbol) > 0 &&
           kernel_facts(cubin, symbol).kernel_hash == kernel_facts(program, symbol).kernel_hash;
  };
  const auto has_variable = [&](const Variable& wanted) {
    const auto same = std::ranges::find(own, wanted.symbol, &Variable::symbol);
    return same != own.end() && same->size == wanted.size;
  };
  if (std::ranges::all_of(kernel_symbols(program), has_kernel) &&
      std::ranges::all_of(variables(program), has_variable))
    return "";
  return "it uses its module's variables, and this toolkit does not rebuild that module as the "
         "program has it";
}

class SwapCodeBuilder {
 public:
  SwapCodeBuilder(fs::path folder, BuildQueue& queue) : folder_(std::move(folder)), queue_(queue) {}

  void add(const CodeOrder& order) {
    const auto& [code, sweep, contest] = order;
    contest.swap.code_hashes = {identity_in(Elf(code.program_cubin), contest.swap.symbol)};
    if (!code.unit) return;
    const std::string ptx = is_ptx(code.unit->source)
                                ? read_file(code.unit->source)
                                : queue_.request(code.unit->front_end()).get().cubin;
    const std::vector<std::string> own = symbols_named(ptx_entries(ptx), *code.unit, code.entry);
    const bool shares = own.size() == 1 && uses_variables(ptx, own[0], code);
    for (Finalist& finalist : contest.finalists) {
      const KernelChange& change = finalist.change;
      if (!finalist.stands() || (!change.maxnreg && !change.carveout_percent)) continue;
      if (own.size() != 1) {
        finalist.leave_unproven("its entry was not found in its PTX");
        continue;
      }
      const std::string entry = fmt::format("{}{}{}", contest.swap.symbol, kCopyMark, ++copies_);
      SwapModule& module = shares ? stand_in_for(code, ptx) : modules_.emplace_back();
      if (shares) {
        module.ptx += copy_of_entry(ptx, own[0], entry);
      } else {
        module = {&code, with_entry_renamed(ptx, own[0], entry)};
      }
      if (change.maxnreg) module.ptx = with_maxnreg(module.ptx, entry, *change.maxnreg);
      module.members.push_back({&finalist, entry, measured_hash(sweep, finalist.row)});
    }
  }

  void finish(const std::vector<CodeOrder>& orders) {
    fs::create_directories(folder_ / kCodeFolder);
    for (std::size_t i = 0; i < modules_.size(); ++i) start(modules_[i], i);
    for (std::size_t i = 0; i < modules_.size(); ++i) keep(modules_[i], i, orders);
  }

 private:
  SwapModule& stand_in_for(const KernelCode& code, const std::string& ptx) {
    const auto known = std::ranges::find_if(modules_, [&](const SwapModule& each) {
      return each.replaces_image && *each.code->program_image == *code.program_image;
    });
    return known != modules_.end() ? *known : modules_.emplace_back(SwapModule{&code, ptx, true});
  }

  /// With the whole file, as a build would compile it.
  void start(SwapModule& module, std::size_t index) {
    Unit unit = module.code->unit.value();
    const fs::path source = scratch_.path() / fmt::format("{}.ptx", index);
    write_file(source, module.ptx);
    std::ranges::replace_if(
        unit.links, [&](const fs::path& file) { return is_same_file(file, unit.source); }, source);
    unit.source = source;
    unit.scan = std::make_shared<const SourceScan>(scan_source(source, {}, {}));
    unit.instance.clear();
    unit.assembly = {.is_whole_file = true};
    module.build = queue_.request(unit);
  }

  void keep(SwapModule& module, std::size_t index, const std::vector<CodeOrder>& orders) {
    const Compiled& compiled = module.build.get();
    const KernelCode& code = *module.code;
    std::string obstacle;
    if (compiled.cubin.empty()) {
      obstacle = "it did not compile for the program: " + first_error(compiled);
    } else if (module.replaces_image) {
      obstacle = code.program_image->empty()
                     ? "it uses its module's variables, and the program loads that as a cubin"
                     : why_not_a_stand_in(Elf(compiled.cubin), Elf(code.program_cubin));
    }
    if (!obstacle.empty()) {
      for (const SwapModule::Member& member : module.members)
        member.finalist->leave_unproven(obstacle);
      return;
    }

    const Elf cubin(compiled.cubin);
    const std::string file = fmt::format("{}/{}.cubin", kCodeFolder, index + 1);
    const std::string image =
        module.replaces_image ? fmt::format("{}/{}.original", kCodeFolder, index + 1) : "";
    write_file(folder_ / file, compiled.cubin, Durability::lasting);
    for (const auto& [finalist, entry, kernel_hash] : module.members) {
      finalist->change.entry = entry;
      finalist->change.cubin = file;
      finalist->change.cubin_hash = Hasher().add(compiled.cubin).finish();
      finalist->change.replaces = image;
      if (kernel_facts(cubin, entry).kernel_hash != kernel_hash)
        finalist->leave_unproven("with its whole file, it compiles to other code than was audited");
    }
    if (image.empty()) return;
    write_file(folder_ / image, *code.program_image, Durability::lasting);
    for (const CodeOrder& order : orders) {
      KernelSwap& swap = order.contest.swap;
      if (*order.code.program_image == *code.program_image)
        swap.code_hashes.push_back(identity_in(cubin, swap.symbol));
    }
  }

  fs::path folder_;
  BuildQueue& queue_;
  TempDir scratch_;
  std::deque<SwapModule> modules_;
  std::size_t copies_ = 0;
};

}  // namespace

void build_swap_code(const std::vector<CodeOrder>& orders, const fs::path& folder,
                     BuildQueue& queue) {
  SwapCodeBuilder builder(folder, queue);
  for (const CodeOrder& order : orders) builder.add(order);
  builder.finish(orders);
}

std::string_view original_symbol(std::string_view symbol) {
  return symbol.substr(0, symbol.rfind(kCopyMark));
}

std::string identity_in(const Elf& cubin, const std::string& symbol) {
  const KernelFacts facts = kernel_facts(cubin, symbol);
  return code_hash_of(facts, facts.registers, facts.static_shared_bytes);
}

}  // namespace launchtune
