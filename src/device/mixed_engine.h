// For runs that time only some launches: each grid goes to the engine that its `is_timed` names.
#pragma once

#include <array>
#include <memory>

#include "exec/engine.h"

namespace warpsim::device {

class MixedEngine : public exec::Engine {
 public:
  MixedEngine(std::unique_ptr<Engine> functional, std::unique_ptr<Engine> timed)
      : parts_{{{std::move(functional)}, {std::move(timed)}}} {}

  void submit(exec::Grid& grid) override;
  std::vector<exec::Grid*> run(Cycle until) override;
  [[nodiscard]] Cycle now() const override;
  [[nodiscard]] Counts counts_so_far(const exec::Grid& grid) const override;
  [[nodiscard]] std::vector<exec::Block*> blocks() override;
  void host_wrote(u64 physical, u64 bytes) override;

 private:
  struct Part {
    std::unique_ptr<Engine> engine;
    std::vector<exec::Grid*> grids{};
  };

  std::array<Part, 2> parts_;  // by `is_timed`
};

}  // namespace warpsim::device
