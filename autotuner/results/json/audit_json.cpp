// A sweep's audit and a row's rejection in run.json.

#include "results/json/json_parts.h"

namespace launchtune {
namespace {

Json encode_audited_row(const AuditedRow& audited) {
  Json steps = Json::array();
  for (const AuditStep& step : audited.steps)
    steps.push_back({{"name", name_of(step.test)}, {"outcome", name_of(step.outcome)}, {"detail", step.detail}});
  return {{"row", audited.row}, {"steps", std::move(steps)}};
}

AuditStep read_audit_step(const Field& field) {
  const AuditTest test = field["name"].named(AuditTest::racecheck);
  const AuditOutcome outcome = field["outcome"].named(AuditOutcome::skipped);
  return {test, outcome, field["detail"].as<std::string>()};
}

}  // namespace

Json encode_rejection(const Rejection& rejection) {
  Json json{{"cause", name_of(rejection.cause)}, {"output", or_null(rejection.output)}};
  if (rejection.cause == Cause::rounding)
    json["tolerance"] = {{"absolute", rejection.tolerance.absolute}, {"relative", rejection.tolerance.relative}};
  return json;
}

std::optional<Rejection> read_rejection(const Field& field) {
  if (field.is_null()) return std::nullopt;
  Rejection rejection{field["cause"].named(Cause::skipped_input)};
  rejection.output = field["output"].text_or_empty();
  if (rejection.cause == Cause::rounding)
    rejection.tolerance = {field["tolerance"]["absolute"].as<double>(), field["tolerance"]["relative"].as<double>()};
  return rejection;
}

Json encode_audit(const Audit& audit) {
  Json json{{"mode", name_of(audit.mode)}, {"strength", nullptr}};
  if (const std::optional<Strength>& strength = audit.strength) {
    json["strength"] = strength->weakness.empty() ? "strong" : "weak";
    json["values"] = strength->values;
    json["weakness"] = or_null(strength->weakness);
    json["remedy"] = or_null(strength->remedy);
  }
  Json& rows = json["rows"] = Json::array();
  for (const AuditedRow& audited : audit.rows) rows.push_back(encode_audited_row(audited));
  return json;
}

std::optional<Audit> read_audit(const Field& field, const Sweep& sweep) {
  if (field.is_null()) return std::nullopt;
  Audit audit{field["mode"].named(AuditMode::off)};
  if (!field["strength"].is_null()) {
    Strength& strength = audit.strength.emplace();
    strength.values = field["values"].as<std::uint64_t>();
    strength.weakness = field["weakness"].text_or_empty();
    strength.remedy = field["remedy"].text_or_empty();
  }
  audit.rows = field["rows"].each([&](const Field& item) {
    const std::size_t row = read_index(item["row"], sweep);
    return AuditedRow{row, item["steps"].each(read_audit_step)};
  });
  return audit;
}

}  // namespace launchtune
