#include "project/capture/host/destination.h"

#include <fmt/core.h>

namespace launchtune {
namespace {

fs::path folder_for(const fs::path& config) {
  fs::path parent = fs::absolute(config.empty() ? "config" : config).parent_path();
  std::error_code ignored;
  fs::create_directories(parent, ignored);
  return parent;
}

}  // namespace

Destination::Destination(fs::path config, bool replace)
    : config_(std::move(config)),
      replace_(replace),
      scratch_(folder_for(config_), "Choose another folder with --out.") {
  fs::create_directory(staging());
  if (!config_.empty()) check_free();
}

void Destination::name_after(const std::string& kernel) {
  if (config_.empty()) config_ = kernel + ".yaml";
  check_free();
}

void Destination::check_free() const {
  std::error_code ignored;
  if (config_.extension() != ".yaml" && config_.extension() != ".yml")
    throw InputError(Location::of_file(config_), "this is not a name for a config",
                     "Give --out a name that ends in .yaml.");
  if (fs::is_directory(config_, ignored) ||
      (fs::exists(folder(), ignored) && !fs::exists(folder() / kManifestFile, ignored))) {
    throw InputError(Location::of_file(fs::is_directory(config_, ignored) ? config_ : folder()),
                     "this exists, and is not from a capture", "Choose another name with --out.");
  }
  for (const fs::path& path : {config_, folder()}) {
    if (replace_ || !fs::exists(path, ignored)) continue;
    throw InputError(Location::of_file(path), "this exists",
                     "Choose another name with --out, or replace it with --force.");
  }
}

std::uint64_t Destination::keep(Draft draft) {
  const fs::path sealed = scratch_.path() / "sealed";
  fs::create_directory(sealed);
  fs::permissions(sealed, fs::perms::owner_all);
  std::uint64_t bytes = 0;
  const auto move = [&](std::string& file, const std::string& name) {
    if (file.empty()) return;
    fs::rename(staging() / file, sealed / name);
    bytes += fs::file_size(sealed / name);
    file = name;
  };
  for (std::string code : {kCapturedCubin, draft.snapshot.has_ptx ? kCapturedPtx : ""})
    move(code, std::string(code));
  for (std::string file : draft.snapshot.linked_ptx) {
    if (file != kCapturedPtx) move(file, std::string(file));
  }
  std::size_t number = 0;
  for (Region& region : draft.snapshot.regions) {
    const bool one_file = region.before == region.after;
    move(region.before, fmt::format("{}-before.bin", ++number));
    if (one_file) region.after = region.before;
    if (!one_file && region.checked) move(region.after, fmt::format("{}-after.bin", number));
  }
  const SeenLaunch& launch = draft.snapshot.launch;
  seal_capture(sealed, {launch.symbol, draft.snapshot.number, launch.gpu, draft.warnings,
                        draft.rule.why_one_block});

  check_free();
  if (fs::exists(folder())) fs::rename(folder(), scratch_.path() / "replaced");
  fs::rename(sealed, folder());
  write_file(config_, config_text(draft, config_, folder()), Durability::lasting);
  return bytes;
}

}  // namespace launchtune
