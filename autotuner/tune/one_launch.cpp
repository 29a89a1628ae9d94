#include "tune/one_launch.h"

#include <algorithm>

#include "base/statistics.h"
#include "tune/row_estimates.h"

namespace launchtune {
namespace {

/// How far behind the reach of the final and of the knee a row must be.
constexpr double kFarMargin = 0.05;
/// As a fraction of the row's time.
constexpr double kLargestError = 0.03;
constexpr std::size_t kFewestErrors = 6;
constexpr std::size_t kMostErrors = 64;
constexpr std::size_t kFewestRelatives = 2;

}  // namespace

OneLaunchRule::OneLaunchRule(double knee_tolerance)
    : far_ratio_(near_ratio(knee_tolerance) + kFarMargin) {}

void OneLaunchRule::note(const Row& row, double sample_us, std::optional<double> checked_us) {
  best_us_ = std::min(best_us_, sample_us);
  for (Relatives* each :
       {&by_code_[row.resources->code_hash], &by_shape_[row.configuration.shape()]})
    *each = {each->count + 1, std::min(each->least_us, sample_us)};

  if (!checked_us || errors_us_.size() == kMostErrors) return;
  errors_us_.push_back(std::abs(*checked_us - sample_us));
  if (errors_us_.size() >= kFewestErrors) error_us_ = median(errors_us_);
}

bool OneLaunchRule::are_all_far(const Relatives& relatives) const {
  return relatives.count >= kFewestRelatives && relatives.least_us > far_ratio_ * best_us_;
}

double OneLaunchRule::far_behind_us() const {
  return std::max(far_ratio_ * best_us_ + error_us_, error_us_ / kLargestError);
}

double OneLaunchRule::needs_no_other_us(const Row& row) const {
  // Its relatives are the witnesses that a slow launch was no outlier.
  const auto code = by_code_.find(row.resources->code_hash);
  const auto shape = by_shape_.find(row.configuration.shape());
  const bool is_expected = (code != by_code_.end() && are_all_far(code->second)) ||
                           (shape != by_shape_.end() && are_all_far(shape->second));
  return is_expected ? far_behind_us() : HUGE_VAL;
}

}  // namespace launchtune
