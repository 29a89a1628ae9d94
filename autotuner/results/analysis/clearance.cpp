#include "results/analysis/clearance.h"

#include <algorithm>

#include "results/analysis/ranking.h"

namespace launchtune {

bool have_same_shape(const Row& one, const Row& other) {
  return one.configuration.block == other.configuration.block &&  // spares most of the copies
         one.configuration.shape() == other.configuration.shape();
}

bool has_weak_check(const Sweep& sweep) { return is_weak(sweep.audit); }

bool may_recommend(const Sweep& sweep, std::size_t row) {
  const Row& baseline = sweep.rows[sweep.baseline];
  return !has_weak_check(sweep) || baseline.status != Status::ok ||
         have_same_shape(sweep.rows[row], baseline);
}

const AuditedRow* audit_of(const Sweep& sweep, std::size_t row) {
  if (!sweep.audit) return nullptr;
  const std::vector<AuditedRow>& rows = sweep.audit->rows;
  const auto found = std::ranges::find_if(
      rows, [&](const AuditedRow& each) { return are_twins(sweep, each.row, row); });
  return found != rows.end() ? &*found : nullptr;
}

std::vector<std::size_t> cleared_rows(const Sweep& sweep) {
  std::vector<std::size_t> rows = rows_by_time(sweep);
  if (!sweep.audit || !sweep.audit->strength) return rows;
  std::erase_if(rows, [&](std::size_t row) {
    const auto vouches = [&](std::size_t other) {
      return sweep.rows[other].status == Status::ok &&
             (are_twins(sweep, other, row) || have_same_shape(sweep.rows[other], sweep.rows[row]));
    };
    return !may_recommend(sweep, row) ||
           !(vouches(sweep.baseline) ||
             std::ranges::any_of(sweep.audit->rows, vouches, &AuditedRow::row));
  });
  return rows;
}

}  // namespace launchtune
