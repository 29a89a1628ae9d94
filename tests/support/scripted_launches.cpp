#include "support/scripted_launches.h"

#include <cstring>

#include "plan/space/space.h"
#include "project/capture/injected/swap_wire.h"

namespace launchtune::test {
namespace {

double value_of(const std::string& expression, const Replacement& launch, int number) {
  Scope scope;
  Bindings bindings(scope.size());
  for (const auto& [name, value] :
       {std::pair("launch", number), std::pair("capped", launch.entry.empty() ? 0 : 1)}) {
    scope.add(name, kFromProblem);
    bindings.emplace_back(std::int64_t{value});
  }
  bind_block(launch.call.shape.block, bindings);
  std::ranges::copy(launch.call.shape.grid, bindings.begin() + kSlotGrid);
  return Expression(expression, {}, scope, kPerLaunch).number(bindings);
}

template <class... Parts>
nlohmann::json ask(Link& link, const char* question, const Parts&... parts) {
  link.send(question, parts...);
  return link.receive()[1];
}

}  // namespace

bool act_timed_launches(Link& link, const CaptureSettings& settings, const Pretence& pretence) {
  const SeenLaunch& own = pretence.launch;
  KernelOrders orders;
  if (std::ranges::count(settings.swapped, own.symbol) > 0) {
    link.send("module", 1, nlohmann::json::binary(pretence.cubin));
    orders = ask(link, "kernel", own.symbol);
  }
  SeenCall call{own.shape()};
  for (const ParameterField& field : orders.fields) {
    std::memcpy(&call.fields.emplace_back(), &own.parameters.at(field.parameter).at(field.offset),
                field.bytes);
  }
  CallOrders given;
  if (orders.contestants > 0) given = ask(link, "call", own.symbol, call);

  bool is_right = true;
  for (int number = 1; number <= pretence.launches; ++number) {
    const auto correlation = static_cast<std::uint32_t>(number);
    Replacement made{call};
    if (orders.contestants > 0) {
      const std::size_t contestant = contestant_at(orders.first_turn + number - 1, orders);
      link.send("turns",
                pack_turns({{correlation, given.number, static_cast<std::uint16_t>(contestant)}}));
      if (pretence.honours_swaps) made = given.replacements.at(contestant);
    }
    is_right = is_right && value_of(pretence.right_if, made, number) != 0;
    const auto nanoseconds =
        static_cast<std::uint64_t>(1e3 * value_of(pretence.time_us, made, number));
    const LaunchShape& shape = made.call.shape;
    const LaunchTally tally{made.entry.empty() ? own.symbol : made.entry,
                            90,
                            shape.grid,
                            shape.block,
                            32,
                            0,
                            shape.shared_bytes,
                            1,
                            nanoseconds,
                            {{correlation, nanoseconds}}};
    if (settings.traces) link.send("kernels", std::vector{tally});
  }
  link.send("bye");
  return is_right;
}

}  // namespace launchtune::test
