#include "plan/spec/spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/paths.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

/// The sections that a file may give once for all its kernels.
const std::vector<std::string> kSharedSections{"sweep", "measure", "compile"};

/// What all the kernels of a run are read with.
struct Loading {
  const PathOverrides& overrides;
  CompileDatabases databases;
};

void parse_source(const Node& source, LaunchSpec& launch) {
  launch.source = config_relative(source.where, source.as_text("source"));
  launch.source_where = source.where;
  check_regular_file(launch.source, source.where);
}

ReferenceSpec parse_reference(const Node& node, const KernelSpec& kernel) {
  ReferenceSpec reference{kernel.launch, kernel.baseline.block};
  reference.launch.cluster.clear();
  reference.launch.cooperative.reset();
  if (node.is_scalar()) {
    reference.launch.entry = parse_template(node, "expected.kernel", kernel.scope, kPerCandidate);
    return reference;
  }
  node.expect_keys("expected.kernel", {"entry", "source", "block", "threads", "grid",
                                       "shared_bytes", "cluster", "cooperative"});
  static_cast<void>(node.require("entry", "reference"));
  if (const Node* source = node.find("source")) parse_source(*source, reference.launch);
  parse_launch(node, kernel.scope, reference.launch);
  if (const Node* block = node.find("block"))
    reference.block = parse_shape(*block, "block", kernel.scope, kPerSweep);
  return reference;
}

void parse_expected(const Node& node, KernelSpec& kernel) {
  std::vector<std::string> keys{"kernel"};
  for (const BufferSpec& buffer : kernel.buffers) {
    if (buffer.is_checked_output()) keys.push_back(buffer.name);
  }
  node.expect_keys("expected, which takes `kernel` or the names of checked outputs", keys);
  if (const Node* reference = node.find("kernel"))
    kernel.reference = parse_reference(*reference, kernel);
  for (BufferSpec& buffer : kernel.buffers) {
    const Node* file = buffer.name == "kernel" ? nullptr : node.find(buffer.name);
    if (file != nullptr)
      buffer.expected_file = parse_template(*file, "an expected file", kernel.scope, kPerSweep);
  }
}

/// The kernel's node, with each shared section present and filled up from the file's.
Node with_defaults(Node kernel, const Node& top) {
  for (const std::string& name : kSharedSections) {
    kernel.set_default({.kind = Node::Kind::scalar, .where = kernel.where, .text = name},
                       {.where = kernel.where});
    Node& section = kernel.items[kernel.entry(name) - kernel.items.data()];
    const Node* shared = top.find(name);
    if (section.is_null())
      section = {.kind = Node::Kind::map,
                 .where = shared != nullptr ? shared->where : kernel.where};
    section.expect_map(name);
    if (shared == nullptr) continue;
    shared->expect_map(name);
    for (std::size_t i = 0; i < shared->keys.size(); ++i)
      section.set_default(shared->keys[i], shared->items[i]);
  }
  return kernel;
}

std::string parse_bounds_macro(const Node& node) {
  const Node* named = node.find("bounds_macro");
  if (named == nullptr) {
    const Node* entry = node.find("entry");
    return default_bounds_macro((entry != nullptr ? entry : node.find("name"))->text);
  }
  if (is_identifier(named->as_text("bounds_macro"))) return named->text;
  throw InputError(named->where, fmt::format("{} cannot be a macro's name", quote(named->text)),
                   "Use letters, digits and underscores.");
}

/// Compiled code has been through the front end, and a cubin through ptxas too. So `auto` gives no
/// limit that needs one of those, and whatever else needs it is an error.
void keep_to_compiled(KernelSpec& kernel) {
  const bool has_ptx = is_ptx(kernel.launch.source);
  const auto refuse = [&](const Location& where, const char* what) {
    throw InputError(
        where,
        fmt::format("{} need the source, and `source` is {}", what, has_ptx ? "PTX" : "a cubin"),
        has_ptx ? "Name the .cu file under `source`. Register caps can be swept as `maxnreg`."
                : "Name the .cu file under `source`, or capture again with --source.");
  };
  std::vector<Series*> limits{&kernel.sweep.caps, &kernel.sweep.min_blocks};
  if (!has_ptx) limits.push_back(&kernel.sweep.maxnreg);
  const char* limit_name = has_ptx ? "`maxrregcount` and `min_blocks`" : "register caps";
  for (Series* series : limits) {
    for (SeriesItem& item : *series) {
      if (item.kind == SeriesItem::Kind::automatic) item.kind = SeriesItem::Kind::none;
      if (item.kind != SeriesItem::Kind::none) refuse(item.where, limit_name);
    }
  }

  const std::map<std::string, Expression>& own = kernel.baseline.values;
  const bool has_cap = own.contains(kCapAxis.key) || own.contains(kMaxnregAxis.key);
  if (own.contains(kMinBlocksAxis.key) || (has_cap && !has_ptx))
    refuse(kernel.baseline.where, limit_name);
  if (!kernel.compile.defines.empty()) refuse(kernel.compile.defines[0].second.where(), "macros");
  if ((!kernel.compile.flags.empty() || !kernel.compile.swept_flags.empty()) && !has_ptx)
    refuse(kernel.launch.source_where, "compiler flags");
}

fs::path parse_defined_in(const Node& node, const KernelSpec& kernel) {
  if (!is_ptx(kernel.launch.source)) {
    throw InputError(node.where, "`defined_in` is for a kernel whose `source` is PTX",
                     "Remove it.");
  }
  return config_relative(node.where, node.as_text("defined_in"));
}

void refuse_waves(const KernelSpec& kernel) {
  const auto swept = kernel.sweep.attributes.find(kWavesAxis.key);
  if (swept == kernel.sweep.attributes.end() && !kernel.baseline.values.contains(kWavesAxis.key))
    return;
  throw InputError(
      swept != kernel.sweep.attributes.end() ? swept->second.at(0).where : kernel.baseline.where,
      "`waves` would change a grid that the registration has made its arguments for",
      "Sweep a parameter, and give the grid with launch.grid().");
}

KernelSpec parse_kernel(const Node& written, const Node& top, Loading& loading) {
  written.expect_keys(
      "a kernel", {"name",         "source",  "entry",   "problem",    "threads",    "grid",
                   "shared_bytes", "args",    "symbols", "baseline",   "tolerance",  "expected",
                   "sweep",        "compile", "measure", "bytes",      "operations", "registration",
                   "bounds_macro", "capture", "memory",  "defined_in", "cluster",    "cooperative",
                   "limits",       "textures"});
  const Node node = with_defaults(written, top);
  const Node& name = node.require("name", "saxpy");
  KernelSpec kernel{.name = name.as_text("name"),
                    .where = node.where,
                    .problems = {{}},
                    .arguments_where = node.where};
  if (kernel.name.empty())
    throw InputError(name.where, "the kernel's name is empty", "Give it a name.");

  if (const Node* problem = node.find("problem")) parse_problem(*problem, kernel);
  parse_sweep(*node.entry("sweep"), kernel);
  if (const Node* capture = node.find("capture"))
    kernel.capture = verify_capture(config_relative(capture->where, capture->as_text("capture")),
                                    capture->where);
  parse_source(node.require("source", "saxpy.cu"), kernel.launch);
  kernel.compile =
      parse_compile(*node.entry("compile"), kernel, loading.overrides.database, loading.databases);
  kernel.measure = parse_measure(*node.entry("measure"));

  if (node.find("entry") == nullptr)
    kernel.launch.entry = parse_template(name, "name", kernel.scope, kPerCandidate);
  parse_launch(node, kernel.scope, kernel.launch);
  kernel.baseline = parse_baseline(node.require("baseline", "{block: 256}"), kernel);
  kernel.bounds_macro = parse_bounds_macro(node);
  if (is_compiled(kernel.launch.source)) keep_to_compiled(kernel);
  if (const Node* file = node.find("defined_in"))
    kernel.defined_in = parse_defined_in(*file, kernel);
  if (node.find("registration") != nullptr) {
    kernel.registration = parse_registration(node, kernel, loading.overrides.library);
    refuse_waves(kernel);
  }

  if (const Node* bytes = node.find("bytes"))
    kernel.bytes = parse_expression(*bytes, "bytes", kernel.scope, kPerSweep);
  if (const Node* operations = node.find("operations"))
    kernel.operations = parse_expression(*operations, "operations", kernel.scope, kPerSweep);
  if (const Node* arguments = node.find("args")) parse_arguments(*arguments, kernel);
  if (const Node* symbols = node.find("symbols")) parse_symbols(*symbols, kernel);
  if (const Node* memory = node.find("memory")) parse_memory(*memory, kernel);
  resolve_pointers(kernel);
  if (const Node* textures = node.find("textures")) parse_textures(*textures, kernel);
  if (const Node* limits = node.find("limits")) kernel.limits = parse_limits(*limits);
  if (const Node* tolerance = node.find("tolerance"))
    kernel.tolerance = parse_tolerance(*tolerance, kernel.scope);
  if (const Node* expected = node.find("expected")) parse_expected(*expected, kernel);
  kernel.resolved_json = resolve_to_json(node, kernel);
  return kernel;
}

void check_top_level(const Node& top) {
  if (top.is_null())
    throw InputError(top.where, "the config is empty",
                     "List kernels under `kernels:`; see docs/config.md.");
  // Keys that begin with "x-" or "." are a place for anchors.
  Node known{.kind = top.kind, .where = top.where, .text = top.text, .keys = top.keys};
  std::erase_if(known.keys, [](const Node& key) {
    return key.text.starts_with("x-") || key.text.starts_with('.');
  });
  known.expect_keys("the config", {"version", "kernels", "sweep", "measure", "compile"});
  const Node* version = top.find("version");
  if (version != nullptr && parse_expression(*version, "version", Scope(), 0).number({}) != 1) {
    throw InputError(
        version->where,
        fmt::format("this launchtune reads config version 1, not {}", quote(version->text)),
        "Write `version: 1`, or use a newer launchtune.");
  }
}

void find_placeholders(const Node& node, std::set<int>& lines) {
  if (node.is_scalar() && contains(node.text, kPlaceholder)) lines.insert(node.where.line);
  for (const Node& item : node.items) find_placeholders(item, lines);
}

void refuse_placeholders(const Node& top) {
  std::set<int> lines;
  find_placeholders(top, lines);
  if (lines.empty()) return;
  std::vector<std::string> numbers;
  numbers.reserve(lines.size());
  for (const int line : lines) numbers.push_back(std::to_string(line));
  throw InputError(
      top.where.at(*lines.begin()),
      fmt::format("{} is still on line{} {}", kPlaceholder, lines.size() > 1 ? "s" : "",
                  join(numbers, ", ")),
      "Replace each with your own value, and delete the kernels that you do not want to tune.");
}

void add_file(const fs::path& path, Loading& loading, Spec& spec) {
  if (path.extension() == ".cu") {
    throw InputError(
        Location::of_file(path), "this is a source file, not a config",
        "Give a YAML file that names it under `source`. `launchtune init` writes one.");
  }
  const Node top =
      parse_document(read_front(path, {}, kMostConfigBytes + 1), Location::of_file(path));
  check_top_level(top);
  refuse_placeholders(top);
  const Node& kernels = top.require("kernels", "[{name: saxpy, ...}]");
  if (kernels.as_list().empty())
    throw InputError(kernels.where, "the config has no kernels", "List at least one.");
  for (const Node* item : kernels.as_list()) {
    if (spec.kernels.size() == kMostSweeps) {
      throw InputError(item->where, fmt::format("there are more than {} kernels", kMostSweeps),
                       "Split them over several runs.");
    }
    KernelSpec kernel = parse_kernel(*item, top, loading);
    const auto earlier = std::ranges::find(spec.kernels, kernel.name, &KernelSpec::name);
    if (earlier != spec.kernels.end()) {
      throw InputError(kernel.where,
                       fmt::format("the kernel name {} is already used at {}:{}",
                                   quote(kernel.name), *earlier->where.file, earlier->where.line),
                       "Give each a name of its own, and name the function with `entry`.");
    }
    spec.kernels.push_back(std::move(kernel));
  }
}

/// A list such as [640,480] is valid, so this is no error.
std::string warning_of_thousands(const Node& sizes) {
  std::vector<std::string_view> parts;
  for (const Node* size : sizes.as_list()) {
    if (!parts.empty() && !size->follows_bare_comma) return "";
    parts.emplace_back(size->text);
  }
  if (!looks_like_thousands(parts)) return "";
  const std::vector<std::string> texts(parts.begin(), parts.end());
  return fmt::format(
      "Line {} of the config has [{}], which YAML reads as {} sizes. For one number write {}; "
      "otherwise put a space after each comma.",
      sizes.where.line, join(texts, ","), parts.size(), join(texts, "_"));
}

}  // namespace

void parse_launch(const Node& node, const Scope& scope, LaunchSpec& launch) {
  if (const Node* entry = node.find("entry"))
    launch.entry = parse_template(*entry, "entry", scope, kPerCandidate);
  const Node* threads = node.find("threads");
  const Node* grid = node.find("grid");
  if (threads != nullptr && grid != nullptr) {
    throw InputError(grid->where, "both `threads` and `grid` are given",
                     "Keep `threads` to have the grid rounded up from the work items, or `grid` to "
                     "set it yourself.");
  }
  if (threads != nullptr || grid != nullptr) {
    launch.counts_threads = threads != nullptr;
    launch.extent = parse_shape(launch.counts_threads ? *threads : *grid,
                                launch.counts_threads ? "threads" : "grid", scope, kPerCandidate);
    launch.warning = warning_of_thousands(launch.counts_threads ? *threads : *grid);
  }
  if (launch.extent.empty() && node.find("registration") == nullptr) {
    throw InputError(
        node.where, "the kernel has neither `threads` nor `grid`",
        "Add `threads: [n]` for one thread per work item, or `grid` for a number of blocks.");
  }
  if (const Node* shared = node.find("shared_bytes"))
    launch.shared_bytes = parse_expression(*shared, "shared_bytes", scope, kPerLaunch);
  if (const Node* cluster = node.find("cluster"))
    launch.cluster = parse_shape(*cluster, "cluster", scope, kPerCandidate);
  if (const Node* cooperative = node.find("cooperative"))
    launch.cooperative = cooperative->as_flag("cooperative");
}

std::string function_name(std::string_view entry) {
  entry = trim(entry.substr(0, entry.find('<')));
  return {std::find_if_not(entry.rbegin(), entry.rend(), is_word_character).base(), entry.end()};
}

Spec load_spec(const std::vector<fs::path>& files, const PathOverrides& overrides) {
  Spec spec;
  Loading loading{overrides};
  for (const fs::path& file : files) add_file(file, loading, spec);
  return spec;
}

void select_kernels(Spec& spec, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::vector<std::string> known;
  known.reserve(spec.kernels.size());
  for (const KernelSpec& kernel : spec.kernels) known.push_back(kernel.name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) != known.end()) continue;
    throw InputError(spec.kernels.front().where.at(0),
                     fmt::format("there is no kernel named {}", quote(name)), suggest(name, known));
  }
  std::erase_if(spec.kernels, [&](const KernelSpec& kernel) {
    return std::ranges::find(names, kernel.name) == names.end();
  });
}

}  // namespace launchtune
