// conda-forge's two builds of PyTorch that carry PTX, and its llama.cpp, against their own CPU
// code.
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

// A command that installs the build for a GPU, unless it is there, and sets $python.
std::string with_build_for(const std::string& gpu) {
  return fmt::format(R"(folder=$PROGRAMS/../pytorch/{0} python=$PROGRAMS/../pytorch/{0}/bin/python
      export TRITON_CACHE_DIR=$PWD/triton TORCHINDUCTOR_CACHE_DIR=$PWD/inductor
      ")" SOURCE_FOLDER R"(/scripts/install_pytorch.sh" {0} "$folder" {1} && )",
                     gpu, gpu == "rtx5090" ? "'llama.cpp=7880=cuda129*' gguf" : "");
}

constexpr const char* kModels = R"("$python" ")" SOURCE_FOLDER R"(/tests/pytorch/models.py")";

struct Model {
  const char* name;
  const char* types;
  const char* mode = "--functional";
};

class HeavyModels : public testing::TestWithParam<std::tuple<std::string, Model>> {};
INSTANTIATE_TEST_SUITE_P(
    PyTorch, HeavyModels,
    testing::Combine(
        testing::Values("h100", "rtx5090"),
        testing::Values(Model{"generate", "float32 bfloat16"}, Model{"resnet", "float32 bfloat16"},
                        Model{"vit", "float32 bfloat16"},
                        Model{"train_transformer", "float32 bfloat16", ""},
                        Model{"train_convolutions", "float32 bfloat16", ""},
                        Model{"operations", "float32"}, Model{"graph", "float32 bfloat16", ""},
                        Model{"profile", "bfloat16", ""}, Model{"compiled", "float32", ""})),
    [](const auto& info) {
      return fmt::format("{}_{}", std::get<1>(info.param).name, std::get<0>(info.param));
    });

TEST_P(HeavyModels, AgreeWithTheCpu) {
  const auto& [gpu, model] = GetParam();
  const Outcome outcome = Scratch().run(with_build_for(gpu) +
                                        fmt::format("warpsim run --gpu {} {} -- {} {} {}", gpu,
                                                    model.mode, kModels, model.name, model.types));
  EXPECT_EQ(outcome.out, "right\n") << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("warpsim: error")));
}

TEST(HeavyPyTorch, RunsInTheEnvironmentOfAnH200) {
  const Outcome outcome =
      Scratch().run(with_build_for("h100") + "source \"$ROOT/setup_environment\" h200 >&2 && " +
                    kModels + " train_transformer bfloat16");
  EXPECT_EQ(outcome.out, "right\n") << outcome.err;
}

TEST(HeavyPyTorch, NamesTheGpuThatItsPtxIsFor) {
  const Outcome outcome =
      Scratch().run(with_build_for("rtx5090") + R"(warpsim run --gpu h100 -- "$python" -c '
import torch
x = torch.ones(4096, dtype=torch.half).cuda()
print((x + x).cpu())')");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ContainsRegex("warpsim: error: .*choose --gpu rtx5090"));
}

TEST(HeavyPyTorch, TunesWithTwoLaunchesOfEachCandidate) {
  for (const std::string gpu : {"h100", "rtx5090"}) {
    const Outcome outcome =
        Scratch().run(with_build_for(gpu) + "warpsim run --gpu " + gpu +
                      R"( -- "$python" ")" SOURCE_FOLDER R"(/tests/pytorch/autotuning.py")");
    EXPECT_EQ(outcome.out, "1024 5\n") << outcome.err;
  }
}

TEST(HeavyLlama, GivesTheLogitsOfItsCpuBackEnd) {
  for (const char* options : {"--gpu h100", "--gpu rtx5090 --functional"}) {
    const Outcome outcome = Scratch().run(
        with_build_for("rtx5090") + fmt::format(R"(warpsim run {} -- "$python" ")" SOURCE_FOLDER
                                                R"(/tests/pytorch/llama_logits.py")",
                                                options));
    EXPECT_EQ(outcome.out, "right\n") << outcome.err;
  }
}

}  // namespace
}  // namespace warpsim::test
