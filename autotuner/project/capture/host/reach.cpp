#include "project/capture/host/reach.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/chunked_file.h"
#include "base/text.h"

namespace launchtune {
namespace {

constexpr std::size_t kPointerBytes = 8;
/// Code that counts from 1, or that has a halo, may pass a pointer this far in front of its
/// allocation.
constexpr std::uint64_t kLeadBytes = 4096;
/// The driver is asked about so many words that lie in no known allocation. A large variable is
/// full of such words.
constexpr std::size_t kMostQuestions = 4096;

class Reach {
 public:
  Reach(PausedProgram& program, std::uint64_t most_bytes, Snapshot& snapshot)
      : program_(program),
        most_bytes_(most_bytes),
        snapshot_(snapshot),
        regions_(snapshot.regions) {
    bool after_mapped = false;
    for (const KnownMemory& each : snapshot.launch.allocations) {
      if (after_mapped && each.mapped && known_.rbegin()->second.end() == each.range.address) {
        known_.rbegin()->second.bytes += each.range.bytes;
      } else {
        known_[each.range.address] = each.range;
      }
      after_mapped = each.mapped;
    }
  }

  void add_variable(const Variable& variable) {
    const AddressRange range{program_.address_of(variable.symbol), variable.size};
    // The replay's module has virtual tables of its own.
    if (range.address == 0 || range.bytes == 0 || variable.symbol.starts_with("_ZTV")) return;
    refuse_foreign(program_.locate(range.address),
                   "its module's variable " + printable(variable.name) + " is in");
    known_[range.address] = range;
    add({.range = range, .variable = variable});
  }

  void follow_parameters() {
    const auto each_word = [&](std::size_t step, const auto& take) {
      for (std::size_t i = 0; i < snapshot_.launch.parameters.size(); ++i) {
        const std::vector<std::uint8_t>& bytes = snapshot_.launch.parameters[i];
        const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        for (std::size_t at = 0; at + kPointerBytes <= text.size(); at += step)
          take(i, read_at<std::uint64_t>(text, at));
      }
    };
    const auto holder = [](std::size_t i) { return fmt::format("parameter {}", i + 1); };
    each_word(kPointerBytes, [&](std::size_t, std::uint64_t word) { cuts_.insert(word); });
    each_word(kPointerBytes, [&](std::size_t i, std::uint64_t word) {
      ask_about(word, holder(i));
      follow(word, holder(i), std::nullopt);
      const auto next = known_.upper_bound(word);
      if (!known_.contains(word) && next != known_.end() && next->first - word <= kLeadBytes)
        follow(next->first, holder(i), std::nullopt);
    });
    each_word(1, [&](std::size_t i, std::uint64_t word) {
      follow(word, holder(i), std::nullopt);
    });  // packed structs
  }

  void follow_textures() {
    for (const SeenTexture& each : snapshot_.textures) {
      ask_about(each.address, "a texture");
      follow(each.address, "a texture", std::nullopt);
    }
  }

  /// Each region may add more.
  void save_all() {
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      program_.save(regions_[i].range, snapshot_.folder / regions_[i].before);
      scan(i);
    }
  }

 private:
  static void refuse_foreign(const Place& place, const std::string& subject) {
    const auto refuse = [&](const char* where) {
      throw Refusal(fmt::format("{} {}, which is not supported", subject, where),
                    "Only this GPU's own memory can be replayed, as from cudaMalloc. Allocate it "
                    "so for one run, or describe the kernel with `launchtune init`.");
    };
    if (place.kind == Place::Kind::managed) refuse("managed memory");
    if (place.kind == Place::Kind::host) refuse("the host's memory");
    if (place.kind == Place::Kind::other_device) refuse("another GPU's memory");
  }

  void add(Region region) {
    bytes_ += region.range.bytes;
    if (bytes_ > most_bytes_) {
      throw TooLarge(
          fmt::format("the launch can reach at least {}, and the limit is {}",
                      describe_bytes(bytes_), describe_bytes(most_bytes_)),
          "Raise --max-size. A pooling allocator's block counts whole, so it may help to "
          "turn pooling off (for PyTorch, PYTORCH_NO_CUDA_MEMORY_CACHING=1).");
    }
    region.before = fmt::format("buffer-{}.bin", regions_.size() + 1);
    regions_.push_back(std::move(region));
  }

  /// A pointer just past the end counts too.
  [[nodiscard]] const AddressRange* allocation_at(std::uint64_t pointer) const {
    const auto above = known_.upper_bound(pointer);
    return above != known_.begin() && pointer <= std::prev(above)->second.end()
               ? &std::prev(above)->second
               : nullptr;
  }

  /// Some memory comes from no call that the library follows, such as another module's variables.
  void ask_about(std::uint64_t word, const std::string& holder) {
    if (word < kLowestAddress || word >= kHighestAddress || asked_.size() >= kMostQuestions) return;
    const AddressRange* allocation = allocation_at(word);
    if ((allocation != nullptr && allocation->holds(word)) || !asked_.insert(word).second) return;
    const Place place = program_.locate(word);
    refuse_foreign(place, holder + " points into");
    if (place.kind == Place::Kind::device) known_.try_emplace(place.range.address, place.range);
  }

  void follow(std::uint64_t pointer, const std::string& holder,
              std::optional<std::size_t> found_in) {
    const AddressRange* allocation = allocation_at(pointer);
    if (allocation == nullptr || !taken_.insert(allocation->address).second) return;
    const Place place = program_.locate(allocation->address);
    refuse_foreign(place, holder + " points into");
    if (place.kind == Place::Kind::nothing) return;  // it went with its context
    // Each parameter's share of a pool gets a type and a role of its own.
    for (std::uint64_t start = allocation->address; start < allocation->end();) {
      const auto cut = cuts_.upper_bound(start);
      const std::uint64_t end =
          cut == cuts_.end() ? allocation->end() : std::min(*cut, allocation->end());
      add({.range = {start, end - start}, .found_in = found_in});
      start = end;
    }
  }

  void scan(std::size_t index) {
    const Region region = regions_[index];
    const std::string holder =
        region.variable ? printable(region.variable->name) : "one of its buffers";
    const std::uint64_t low = region.variable ? kLowestAddress : known_.begin()->first;
    const std::uint64_t high = region.variable ? kHighestAddress : known_.rbegin()->second.end();
    ChunkReader file(snapshot_.folder / region.before);
    for (std::string_view chunk = file.at(-region.range.address % kPointerBytes); !chunk.empty();
         chunk = file.next()) {
      for (std::size_t at = 0; at + kPointerBytes <= chunk.size(); at += kPointerBytes) {
        std::uint64_t word = 0;
        std::memcpy(&word, &chunk[at], kPointerBytes);
        if (word - low > high - low) continue;
        if (region.variable) ask_about(word, holder);
        follow(word, holder, index);
      }
    }
  }

  PausedProgram& program_;
  std::uint64_t most_bytes_;
  const Snapshot& snapshot_;
  std::vector<Region>& regions_;
  std::map<std::uint64_t, AddressRange> known_;
  std::set<std::uint64_t> taken_;
  std::set<std::uint64_t> asked_;
  std::set<std::uint64_t> cuts_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

void save_inputs(PausedProgram& program, const std::vector<Variable>& variables,
                 std::uint64_t most_bytes, Snapshot& snapshot, const Feedback& feedback) {
  Reach reach(program, most_bytes, snapshot);
  for (const Variable& variable : variables) reach.add_variable(variable);
  reach.follow_parameters();
  reach.follow_textures();
  snapshot.tell(feedback, fmt::format("saving the {} that the launch can reach",
                                      describe_bytes(snapshot.bytes())));
  reach.save_all();
}

void save_outputs(PausedProgram& program, Snapshot& snapshot) {
  for (Region& region : snapshot.regions) {
    // A variable that a pointer leads to is replayed twice over: by its name, and at its old
    // address. The second is the output, and a kernel that writes the first fails its replay.
    const auto is_its_copy = [&](const Region& other) {
      return !other.variable && other.range.holds(region.range.address);
    };
    if (region.variable &&
        (region.variable->constant || std::ranges::any_of(snapshot.regions, is_its_copy))) {
      region.may_be_written = false;
    } else if (program.differs(region.range, snapshot.folder / region.before)) {
      region.after = after_file(region);
      program.save(region.range, snapshot.folder / region.after);
    }
  }
}

}  // namespace launchtune
