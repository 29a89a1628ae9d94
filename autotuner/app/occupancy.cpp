#include "app/occupancy.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/setup.h"
#include "app/source_options.h"
#include "base/signals.h"
#include "base/text.h"
#include "plan/compile/binary.h"
#include "plan/compile/names.h"
#include "plan/compile/user_text.h"
#include "plan/space/architecture.h"

namespace launchtune {
namespace {

std::int64_t whole_number(std::string_view text, const char* option, std::int64_t least,
                          std::int64_t most) {
  return Expression(text, Location::of_file(option), Scope(), 0).integer({}, "it", least, most);
}

/// 256, 16x16 or 8,8,4.
Dim3 shape_of(const std::string& text, const char* option, std::int64_t most,
              const Feedback& feedback) {
  if (looks_like_thousands(split(text, ','))) {
    const std::string one_number = replace_all(text, ",", "");
    if (contains(text, ",0")) {
      throw InputError(Location::of_file(option), fmt::format("{} is not a shape", quote(text)),
                       fmt::format("A comma separates the sides. Write {}.", one_number));
    }
    feedback.notice(
        fmt::format("{} {} is read as a shape; for one number write {}", option, text, one_number));
  }
  const std::string sizes = replace_all(lower_case(text), ",", "x");
  const std::vector<std::string_view> parts = split(sizes, 'x');
  if (parts.size() > 3 ||
      std::ranges::any_of(parts, [](std::string_view part) { return trim(part).empty(); })) {
    throw InputError(Location::of_file(option), fmt::format("{} is not a shape", quote(text)),
                     "Give one to three sizes: 256 or 16x16.");
  }
  Dim3 shape{1, 1, 1};
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    shape.at(axis) = whole_number(parts[axis], option, 1, most);
  return shape;
}

std::string arch_or_default(const std::string& arch, const Feedback& feedback) {
  if (!arch.empty()) return normal_architecture_name(arch);
  feedback.notice("this is for sm_90; choose another with --arch");
  return "sm_90";
}

std::string compile_source(const OccupancyOptions& options, const Feedback& feedback) {
  const Location where = Location::of_file(options.file);
  Unit unit{.source = options.file,
            .arch = arch_or_default(options.arch, feedback),
            .includes = options.includes,
            .cap = options.cap};
  limits_of_architecture(unit.arch, Location::of_file("--arch"));
  complete_unit(options.defines, unit);
  if (contains(options.kernel, "<"))
    unit.instance = entry_name(options.kernel, Location::of_file("--kernel"));
  catch_stop_signals();
  BuildQueue queue = make_build_queue({});
  // One compilation is cheap, so it is made by the compiler that the user ships with.
  if (!queue.toolchain().nvcc.empty()) unit.compiler = CompilerChoice::nvcc;
  const Build build = queue.request(unit);
  if (!build.get().cubin.empty()) return build.get().cubin;
  LaunchSpec launch{.source_where = where};
  launch.entry = TextTemplate("", Location::of_file("--kernel"), Scope(), 0);
  throw compile_failure(build.get(), unit, launch,
                        "Fix the source, or give its include folders and macros with -I and -D.");
}

/// The kernels that --kernel names, or all.
std::vector<std::string> chosen_symbols(const Elf& cubin, const OccupancyOptions& options) {
  std::vector<std::string> symbols = kernel_symbols(cubin);
  if (std::ranges::any_of(symbols, is_instance_marker)) return instances_among(symbols);
  std::ranges::sort(symbols, {}, source_name);
  std::vector<std::string> names(symbols.size());
  std::ranges::transform(symbols, names.begin(), source_name);
  if (symbols.empty()) {
    throw InputError(Location::of_file(options.file), "it has no kernel",
                     "For a template, name an instance: --kernel 'scale<float>'.");
  }
  if (options.kernel.empty()) return symbols;
  const std::string wanted = replace_all(options.kernel, " ", "");
  std::erase_if(symbols, [&](const std::string& symbol) {
    return symbol != wanted && replace_all(source_name(symbol), " ", "") != wanted;
  });
  if (!symbols.empty()) return symbols;
  throw InputError(Location::of_file(options.file),
                   fmt::format("it has no kernel {}", quote(options.kernel)),
                   suggest(options.kernel, names));
}

std::vector<OccupancyAnswer> kernels_in_file(const OccupancyOptions& options,
                                             const Feedback& feedback) {
  const Location where = Location::of_file(options.file);
  constexpr std::size_t kLargest = std::size_t{1} << 30;
  std::string image = read_input(options.file, {}, kLargest);
  if (options.file.extension() == ".cu") {
    image = compile_source(options, feedback);
  } else if (options.cap || !options.defines.empty() || !options.includes.empty()) {
    throw InputError(where, "--maxrregcount, -D and -I cannot change a cubin",
                     "Give the .cu file instead.");
  }
  try {
    const Elf cubin(image);
    const std::string built_for = architecture_of(cubin);
    const GpuLimits gpu =
        limits_of_architecture(options.arch.empty() ? built_for : options.arch,
                               options.arch.empty() ? where : Location::of_file("--arch"));
    if (!runs_on(built_for, gpu, where)) {
      throw InputError(where,
                       fmt::format("its code is for {}, and does not run on {}", built_for,
                                   architecture_name(gpu)),
                       "Leave --arch out, or give the .cu file.");
    }
    std::vector<OccupancyAnswer> all;
    for (const std::string& symbol : chosen_symbols(cubin, options)) {
      const KernelFacts facts = kernel_facts(cubin, symbol);
      if (facts.registers < 1 || facts.registers > kMostCap)
        throw UnreadableBinary("a kernel has no count of registers");
      all.push_back(
          {source_name(symbol),
           {gpu, {facts.registers, facts.static_shared_bytes, facts.barriers, facts.max_threads}}});
    }
    return all;
  } catch (const UnreadableBinary& error) {
    throw InputError(where, fmt::format("this is not a cubin: {}", error.what()),
                     "Give a .cu file, or what `nvcc -cubin` writes. `cuobjdump -xelf all` takes "
                     "the cubins out of a program.");
  }
}

}  // namespace

std::vector<OccupancyAnswer> calculate_occupancy(const OccupancyOptions& options,
                                                 const Feedback& feedback) {
  std::vector<OccupancyAnswer> all;
  if (!options.file.empty()) {
    all = kernels_in_file(options, feedback);
  } else if (options.registers > 0) {
    all.push_back({"",
                   {limits_of_architecture(arch_or_default(options.arch, feedback),
                                           Location::of_file("--arch")),
                    {options.registers}}});
  } else {
    throw InputError({}, "there is no kernel to calculate for",
                     "Give --registers and --block, or a .cu or .cubin file.");
  }
  for (OccupancyAnswer& answer : all) {
    Question& question = answer.question;
    question.gpu.sms = options.device_sms;
    question.dynamic_shared_bytes =
        whole_number(options.shared, "--shared", 0, std::int64_t{1} << 40);
    answer.block_was_chosen = options.block.empty();
    if (answer.block_was_chosen) {
      const auto shared = [&](int) {
        return static_cast<std::size_t>(question.dynamic_shared_bytes);
      };
      question.block[0] =
          occupancy_api_threads(question.gpu, question.kernel, shared).value_or(kWarpSize);
    } else {
      question.block = shape_of(options.block, "--block", 1 << 20, feedback);
    }
    if (!options.grid.empty())
      question.grid = shape_of(options.grid, "--grid", std::int64_t{1} << 40, feedback);
    if (const auto obstacle =
            shape_obstacle(question.block, question.grid.value_or(Dim3{1, 1, 1}))) {
      throw InputError({}, "no GPU can launch this shape: it " + *obstacle,
                       "Give a smaller --block or --grid.");
    }
    answer.calculation = calculate(question);
  }
  return all;
}

}  // namespace launchtune
