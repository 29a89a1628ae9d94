#include "plan/provenance.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

void add_files(const KernelSpec& kernel, const SourceScan& scan, Origin& origin) {
  const fs::path config_folder =
      fs::weakly_canonical(fs::absolute(*kernel.where.file).parent_path());
  // What a build generates or fetches is not there in another build's folder. Its effect shows in
  // the code.
  const fs::path build =
      kernel.compile.project ? fs::weakly_canonical(kernel.compile.project->folder) : fs::path();
  const bool build_is_apart =
      !build.empty() && !lies_under(fs::weakly_canonical(kernel.launch.source), build);
  for (const SourceScan::File& file : scan.files) {
    const fs::path path =
        fs::weakly_canonical(fs::absolute(file.path).parent_path()) / file.path.filename();
    if (file.exported || (build_is_apart && lies_under(path, build))) continue;
    const std::string name = path.lexically_relative(config_folder);
    origin.files[name] = file.hash;
    const std::string unpatched =
        origin.patched_macros.empty()
            ? file.uncapped_hash
            : hash_beside_patch(read_input(file.path, {}), origin.patched_macros);
    if (unpatched != file.hash) origin.capped_files[name] = unpatched;
  }
}

bool changes_nothing(const SweepPlan& plan, std::size_t axis) {
  const Space& space = plan.space();
  std::size_t stride = 1;
  for (std::size_t later = axis + 1; later < space.parameter_values.size(); ++later)
    stride *= space.parameter_values[later].size();

  bool compared = false;
  std::map<std::pair<BuiltInAxes, std::size_t>, std::size_t> first_row;
  for (std::size_t i = 0; i < space.candidates.size(); ++i) {
    const Candidate& candidate = space.candidates[i];
    if (candidate.parameters == Candidate::kBaselineParameters) continue;
    if (!plan.rows()[i].resources)
      return false;  // a value that does not compile has changed something
    const std::size_t value = candidate.parameters / stride % space.parameter_values[axis].size();
    const auto [first, is_new] =
        first_row.try_emplace({candidate, candidate.parameters - value * stride}, i);
    if (is_new) continue;
    if (!plan.are_alike(first->second, i)) return false;
    compared = true;
  }
  return compared;
}

}  // namespace

Origin origin_of(const SweepPlan& plan) {
  const KernelSpec& kernel = *plan.space().kernel;
  const Variant& baseline = plan.variant_of(plan.baseline());
  Origin origin;
  std::set<std::string> patched;
  for (const Variant& variant : plan.variants())
    patched.insert(variant.unit.patched.begin(), variant.unit.patched.end());
  origin.patched_macros = {patched.begin(), patched.end()};
  add_files(kernel, *baseline.unit.scan, origin);
  if (kernel.compile.project) {
    Unit own;
    own.add_project(kernel.compile.project->flags);
    origin.project_flags = own.user_flags();
    origin.project_flags.erase(origin.project_flags.begin());  // the architecture
  }
  const std::string own_name = function_name(source_name(baseline.binary->symbol));
  for (const std::string& name : baseline.unit.scan->kernels) {
    if (name != own_name) origin.other_kernels.push_back(name);
  }
  for (const Variant& variant : plan.variants()) {
    if (variant.binary)
      origin.kernel_hashes[variant.binary->resources.code_hash] = variant.binary->facts.kernel_hash;
  }
  return origin;
}

std::vector<std::string> redefined_macros(const SweepPlan& plan) {
  std::vector<std::string> sentences;
  std::set<std::string> found;
  for (const Variant& variant : plan.variants()) {
    for (const std::string& name : variant.unit.swept) {
      if (!variant.binary || !variant.error.empty() || found.contains(name)) continue;
      std::string sentence = redefinition_of(name, variant.build.get(), variant.unit);
      if (sentence.empty()) continue;
      found.insert(name);
      sentences.push_back(std::move(sentence));
    }
  }
  return sentences;
}

std::vector<std::string> idle_parameters(const SweepPlan& plan) {
  std::vector<std::string> names;
  const bool is_sample = plan.rows().size() < plan.space().pool.size();
  const std::vector<Axis>& axes = plan.kernel().sweep.parameters;
  for (std::size_t axis = 0; axis < axes.size() && !is_sample; ++axis) {
    if (plan.space().parameter_values[axis].size() > 1 && changes_nothing(plan, axis))
      names.push_back(axes[axis].name);
  }
  return names;
}

}  // namespace launchtune
