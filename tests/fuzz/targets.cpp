#include "fuzz/targets.h"

#include "base/hash.h"
#include "base/text.h"
#include "measure/journal.h"
#include "plan/compile/declarations.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/macros.h"
#include "plan/compile/names.h"
#include "plan/compile/ptx.h"
#include "plan/compile/ptx_uses.h"
#include "plan/compile/written_caps.h"
#include "plan/space/architecture.h"
#include "plan/spec/data_file.h"
#include "plan/spec/manifest.h"
#include "project/init/python_text.h"
#include "project/init/t1.h"
#include "project/program/swap_rule.h"
#include "results/analysis/diagnosis.h"
#include "results/json/run_json.h"
#include "results/json/tuning_json.h"
#include "results/report/formats.h"
#include "results/report/tuning.h"

namespace launchtune::test {
namespace {

const fs::path kCheckout = LAUNCHTUNE_SOURCE_DIR;

/// The bytes as a file, in a folder that also has a k.cu.
fs::path file_with(const std::string& name, std::string_view bytes) {
  static const TempDir kFolder;
  if (!fs::exists(kFolder.path() / "k.cu"))
    write_file(kFolder.path() / "k.cu", "__global__ void k(float* out, int n) {}\n");
  fs::create_directories((kFolder.path() / name).parent_path());
  write_file(kFolder.path() / name, bytes);
  return kFolder.path() / name;
}

template <class Work>
void unless_refused(Work work) {
  try {
    work();
  } catch (const Error&) {
    return;
  } catch (const UnreadableBinary&) {
    return;
  }
}

void read_config(std::string_view bytes) {
  const Spec spec = load_spec({file_with("k.yaml", bytes)});
  enumerate_spaces(spec, limits_of_architecture("sm_90", {}));
  stored_spec(resolved_json(spec), {});
}

void read_expression(std::string_view bytes) {
  Scope scope;
  scope.add("n", kFromProblem);
  scope.add("x", kFromParameters);
  Bindings bindings(scope.size(), Value(std::int64_t{256}));
  bindings.back() = 0.5;
  unless_refused(
      [&] { static_cast<void>(TextTemplate(bytes, {}, scope, kPerLaunch).render(bindings)); });
  const Expression expression(bytes, {}, scope, kPerLaunch);
  static_cast<void>(expression.may_hold(std::vector(scope.size(), Bounds{1, 1024})));
  static_cast<void>(expression.to_cpp(std::vector<std::string>(scope.size(), "v")));
  static_cast<void>(expression.integer(bindings, "it", 0, 1 << 30));
}

void read_t1(std::string_view bytes) {
  const fs::path file = file_with("t1.json", bytes);
  convert_t1(file, file.parent_path() / "t.yaml", {});
}

void read_python(std::string_view bytes) {
  const std::string text(bytes);
  unless_refused([&] { python_values(text); });
  python_to_expression(text, {{"WIDE", "block.x"}, {"ProblemSize[0]", "n"}});
}

/// As a command line, and as a whole database.
void read_commands(std::string_view bytes) {
  const fs::path database = file_with("compile_commands.json", bytes);
  const fs::path source = database.parent_path() / "k.cu";
  unless_refused([&] {
    std::vector<std::string> words = split_command(bytes, {});
    words.insert(words.begin(), "nvcc");
    static_cast<void>(
        choose_build({{source, source.parent_path(), words}}, "", {}).flags.target_for(103));
  });
  CompileDatabases databases;
  find_project_build(databases, database, source, "", {});
}

void read_source(std::string_view bytes) {
  Declarations found;
  read_declarations(bytes, found);
  without_maxnreg(bytes);
  std::map<std::string, std::string> values;
  for (const WrittenMacro& macro : macros_in(bytes)) values[macro.name] = "7";
  with_macro_values(bytes, values);
  names_in(scan_source(file_with("scanned.cu", bytes), {}, {}));
}

void read_cubin(std::string_view image) {
  const Elf cubin(image);
  architecture_of(cubin);
  variables(cubin);
  undefined_symbols(cubin);
  for (const std::string& symbol : kernel_symbols(cubin)) {
    source_name(symbol);
    parameter_types(symbol);
    uses_textures(cubin, symbol);
    kernel_facts(cubin, symbol);
  }
}

void read_binary(std::string_view bytes) {
  unless_refused([&] { read_cubin(bytes); });
  unless_refused([&] { ptx_with(bytes, "k", 90); });
  unless_refused([&] { ptx_of_each(bytes, 90); });
  unless_refused([&] { for_each_relocatable_cubin(bytes, 90, read_cubin); });
  for_each_cubin(bytes, 90, read_cubin);
}

void read_ptx(std::string_view bytes) {
  ptx_target(bytes);
  ptx_files(bytes);
  has_debug_sections(bytes);
  for (const std::string& symbol : ptx_entries(bytes)) {
    has_launch_bounds(bytes, symbol);
    with_maxnreg(bytes, symbol, 40);
    copy_of_entry(bytes, symbol, "copy");
    with_entry_renamed(bytes, symbol, "other");
    without_entry(bytes, symbol);
    uses_of(bytes, symbol);
  }
}

void read_npy(std::string_view bytes) {
  const fs::path file = file_with("data.npy", bytes);
  for (const Scalar scalar : {Scalar::f32, Scalar::u8}) {
    unless_refused([&] {
      const DataExtent extent = inspect_data_file(file, scalar, {});
      if (extent.offset > bytes.size() ||
          extent.count > (bytes.size() - extent.offset) / size_of(scalar))
        throw std::logic_error("its numbers lie outside the file");
    });
  }
}

void read_run(std::string_view bytes) {
  const Run run = parse_run(bytes, {});
  to_text_report(run, kAllRows);
  to_text_report(explained_afresh(run), 3, Detail::brief);
  to_markdown(run, kAllRows);
  to_csv(run);
  to_html(run);
  if (run.kind != RunKind::plan) to_t4(run);
  to_json(run);
  stored_spec(run.config_json, {});
}

/// Each line gets its checksum, or none would be read.
void read_journal(std::string_view bytes) {
  std::string log;
  for (const std::string_view record : split(bytes, '\n'))
    log.append(Hasher().add(record).finish().substr(0, 8)).append(" ").append(record).append("\n");
  SweepJournal(file_with("sweep-0.log", log).replace_extension()).recall();
  parse_stored_sweep(bytes);
  load_identity(file_with("identity.json", bytes));
}

void read_capture(std::string_view bytes) {
  static const fs::path kFolder = [] {
    fs::path folder = file_with("capture/capture.json", "").parent_path();
    fs::copy(kCheckout / "tests/fixtures/capture-format-1/follow.capture", folder,
             fs::copy_options::overwrite_existing);
    return folder;
  }();
  write_file(kFolder / kManifestFile, bytes);
  verify_capture(kFolder, {});
}

void read_tuning(std::string_view bytes) {
  const Tuning tuning = load_finished_tuning(file_with(kTuningFile, bytes).parent_path());
  to_text_report(tuning, "tuned");
  to_html(tuning, {});
  for (const TunedKernel& kernel : tuning.kernels) {
    if (!kernel.swap) continue;
    const SwapRule& rule = kernel.swap->rule;
    replacement_for(
        rule, kernel.swap->changes[0],
        {{rule.grids[0], rule.block}, std::vector<std::uint64_t>(rule.fields.size(), 1000)});
  }
}

}  // namespace

void FuzzTarget::operator()(std::string_view bytes) const {
  unless_refused([&] { read(bytes); });
}

std::vector<fs::path> FuzzTarget::corpus() const {
  std::vector<fs::path> files;
  const auto add = [&](const fs::path& folder, std::string_view ending) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, missing)) {
      if (entry.is_regular_file() && entry.path().string().ends_with(ending))
        files.push_back(entry.path());
    }
  };
  for (const auto& [folder, ending] : seeds) add(kCheckout / folder, ending);
  add(kCheckout / "tests/fuzz/corpus" / name, "");
  return files;
}

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> kTargets{
      {"config", read_config, {{"tests/gpu/cases", ".yaml"}, {"tests/fixtures", ".yaml"}}},
      {"expression", read_expression},
      {"t1", read_t1},
      {"python", read_python},
      {"commands", read_commands},
      {"source", read_source, {{"tests/gpu/cases", ".cu"}, {"examples", ".cu"}}},
      {"binary", read_binary, {{"tests/fixtures", ".cubin"}, {"tests/fixtures", ".fatbin"}}},
      {"ptx", read_ptx},
      {"npy", read_npy},
      {"run",
       read_run,
       {{"tests/fixtures/golden", "run.json"}, {"results/h100-examples/waves", "run.json"}}},
      {"journal", read_journal, {{"tests/fixtures/nightly/journal-format-1", ".json"}}},
      {"capture", read_capture, {{"tests/fixtures", "capture.json"}}},
      {"tuning", read_tuning, {{"tests/fixtures", "tune.json"}}}};
  return kTargets;
}

}  // namespace launchtune::test
