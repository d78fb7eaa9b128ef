#include "gemm/multiply.h"

#include <algorithm>
#include <utility>

#include "gemm/host_routine.h"
#include "gemm/tensor_maps.h"
#include "tensor/copy.h"

namespace warpsim::standins {
namespace {

using Engine = Plan::Engine;

const char* tensor_core_name(Type type) { return type == CUDA_R_32F ? "tf32" : name_of(type); }

void define_epilogue(Kernel& kernel, const Product& product, int vector) {
  const kernels::Output& out = product.output;
  const bool along_rows = product.is_along_rows();

  kernel.type("Sum", product.sum)
      .type("Scale", product.scale)
      .type("StoredScalar", product.stored_scalar)
      .type("C", product.c_type)
      .type("D", product.d_type)
      .type("Bias", product.bias_type)
      .type("Auxiliary", product.auxiliary_type)
      .constant("kAlongRows", along_rows)
      .constant("kVector", vector)
      .constant("kRowAxes", product.row_axes)
      .constant("kReadsC", product.reads_c())
      .constant("kHasBias", product.has_bias)
      .constant("kBiasIsVector", product.has_bias && (along_rows ? out.bias.row_stride
                                                                 : out.bias.column_stride) != 0)
      .constant("kActivation", static_cast<int>(product.activation))
      .constant("kWritesAuxiliary", product.has_auxiliary)
      .constant("kHasFactors", out.factors[0].data != nullptr || out.factors[1].data != nullptr ||
                                   out.betas.data != nullptr)
      .constant("kHasScales", is_eight_bit_float(product.a.type));
}

// The instruction needs each of its registers spelt out.
std::string wgmma_text(const Product& product, int columns) {
  const int bytes = bytes_of(product.a.type);
  const bool is_integer = product.sum == CUDA_R_32I;
  std::string names;
  std::string operands;
  for (int i = 0; i < columns / 2; ++i) {
    names += fmt::format("{}%{}", i == 0 ? "" : ", ", i);
    operands += fmt::format("{}\"+{}\"(d[{}])", i == 0 ? "" : ", ", is_integer ? 'r' : 'f', i);
  }
  std::string rest = is_integer ? "" : ", 1, 1";
  if (bytes == 2)
    rest +=
        fmt::format(", {:d}, {:d}", !product.is_k_major(product.a), !product.is_k_major(product.b));
  const int next = columns / 2;
  const bool is_in_registers = bytes == 4 && !product.is_k_major(product.a);
  const std::string a = is_in_registers ? fmt::format("{{%{}, %{}, %{}, %{}}}", next + 2, next + 3,
                                                      next + 4, next + 5)
                                        : fmt::format("%{}", next + 2);
  return fmt::format(
      R"(asm volatile("{{ .reg .pred adds; setp.ne.u32 adds, %{}, 0; wgmma.mma_async.sync.aligned.m64n{}k{}.{}.{}.{} {{{}}}, {}, %{}, adds{}; }}" : {} : "r"(adds), "l"(b), {}))",
      next, columns, 32 / bytes, name_of(product.sum), tensor_core_name(product.a.type),
      tensor_core_name(product.b.type), names, a, next + 1, rest, operands,
      is_in_registers ? R"("r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]))"
                      : R"("l"(a))");
}

Kernel kernel_of(const Product& product, const Plan& plan) {
  constexpr const char* kEngines[] = {"direct", "thin", "fma", "mma", "wgmma"};
  constexpr const char* kFiles[] = {"gemm/direct.cuh", "gemm/thin.cuh", "gemm/tiled.cuh",
                                    "gemm/tiled.cuh", "gemm/hopper.cuh"};
  const Plan::Tile& tile = plan.tile;
  const auto engine = static_cast<int>(plan.engine);
  const bool a_is_k_major = product.is_k_major(product.a);
  const bool b_is_k_major = product.is_k_major(product.b);
  const char* job = !product.gather ? "gemm" : a_is_k_major ? "conv" : "conv_wgrad";
  Kernel kernel(
      fmt::format("{}_{}_{}_{}x{}", job, kEngines[engine],
                  (plan.engine >= Engine::kMma ? tensor_core_name : name_of)(product.a.type),
                  tile.rows, tile.columns),
      kFiles[engine], plan.threads(), plan.blocks_per_sm);
  kernel.shared_bytes = plan.shared_bytes;
  kernel.cluster = plan.cluster;
  kernel.host_routine = host_routine_for(product, plan);
  kernel.type("A", product.a.type)
      .type("B", product.b.type)
      .constant("kRows", tile.rows)
      .constant("kColumns", tile.columns)
      .constant("kDepth", tile.depth)
      .constant("kStages", plan.stages)
      .constant("kAIsKMajor", a_is_k_major)
      .constant("kBIsKMajor", b_is_k_major)
      .constant("kSpace", product.gather ? product.gather->space : 0);
  int output_vector = product.output_vector();
  if (plan.engine == Engine::kDirect) {
    kernel.constant("kGroups", groups_per_thread(product));
    output_vector = 1;
  } else if (plan.engine == Engine::kWgmma) {
    kernel.constant("kCluster", plan.cluster)
        .constant("kBSpan", span_of(plan))
        .constant("kPromotes", is_eight_bit_float(product.a.type) && !product.accumulates_fast)
        .macro("WGMMA(d, a, words, b, adds)", wgmma_text(product, tile.columns));
  } else {
    const int a_vector = product.vector_of(product.a);
    int b_vector = product.vector_of(product.b);
    if (plan.engine == Engine::kThin) {
      b_vector = std::min(b_vector, !b_is_k_major ? tile.columns : a_is_k_major ? a_vector : 4);

      output_vector = std::min(output_vector, product.is_along_rows() ? tile.rows : tile.columns);
    }
    kernel.constant("kRowWarps", tile.row_warps)
        .constant("kColumnWarps", tile.column_warps)
        .constant("kSlices", tile.slices)
        .constant("kACopied", a_vector)
        .constant("kBCopied", b_vector)
        .constant("kConjugatesA", product.a.is_conjugated)
        .constant("kConjugatesB", product.b.is_conjugated);
  }
  if (plan.engine == Engine::kMma) {
    kernel.macro("MMA_TYPES",
                 fmt::format("\".{0}.{1}.{2}.{0}\"", name_of(product.sum),
                             tensor_core_name(product.a.type), tensor_core_name(product.b.type)));
  }
  define_epilogue(kernel, product, output_vector);
  return kernel;
}

kernels::GemmArguments arguments_of(const Product& product) {
  return {.a = product.a.view,
          .b = product.b.view,
          .output = product.output,
          .rows = divisor_of(product.rows).value,
          .columns = divisor_of(product.columns).value,
          .depth = divisor_of(product.depth).value};
}

void run_tiles(Queue& queue, const Product& product, const Plan& plan) {
  if (!queue.runs()) return;
  kernels::GemmArguments arguments = arguments_of(product);
  if (product.gather) arguments.patches = product.gather->patches;
  arguments.row_tiles = plan.row_tiles(product);
  arguments.column_tiles = plan.column_tiles(product);
  arguments.splits = plan.splits;
  arguments.steps = plan.steps(product);
  arguments.steps_per_split = divide_up(arguments.steps, plan.splits);
  arguments.steps_per_tap = divisor_of(plan.steps_per_tap(product));
  arguments.pieces =
      divisor_of(product.batches * plan.splits * arguments.row_tiles * arguments.column_tiles)
          .value;
  Index blocks = arguments.pieces;
  if (plan.engine == Engine::kDirect) {
    arguments.pieces /= groups_per_thread(product);
    arguments.threads_per_pixel = divisor_of(product.batches / groups_per_thread(product));
    blocks = divide_up(arguments.pieces, plan.threads());
  } else if (plan.engine == Engine::kWgmma) {
    arguments.a_map = tensor_map_of(product, product.a, plan);
    arguments.b_map = tensor_map_of(product, product.b, plan);
    blocks = std::min<Index>(blocks, queue.gpu.sms / plan.cluster) * plan.cluster;
  }
  queue.launch(kernel_of(product, plan), blocks, arguments);
}

void finish(Queue& queue, const Product& product, void* partial_sums, int splits) {
  constexpr int kThreads = 128;
  const int vector = std::min(product.output_vector(), 4);
  const Index vectors = product.rows * product.columns / vector;
  const int lanes = splits >= 8 && vectors * product.batches < Index{512} * queue.gpu.sms ? 4 : 1;
  Kernel kernel(fmt::format("gemm_finish_{}", name_of(product.d_type)), "gemm/finish.cuh",
                kThreads);
  define_epilogue(kernel.constant("kLanes", lanes), product, vector);
  kernels::GemmArguments arguments = arguments_of(product);
  arguments.a.data = partial_sums;
  arguments.splits = splits;
  arguments.pieces = divisor_of(divide_up(vectors, kThreads / lanes)).value;
  queue.launch(kernel, arguments.pieces * product.batches, arguments);
}

// The same product with the bare sums of each split as its output.
Product into_partial_sums(Product product, void* data) {
  const View dense =
      product.is_along_rows() ? View{data, 1, product.rows} : View{data, product.columns, 1};
  product.output = {.d = dense, .alpha = scalar_of(1, product.sum)};
  product.output.d.batch_stride = product.rows * product.columns;
  product.row_axes = 1;
  product.scale = product.stored_scalar = product.c_type = product.d_type = product.sum;
  product.bias_type = product.auxiliary_type = CUDA_R_32F;
  product.activation = Activation::kNone;
  product.has_bias = product.has_auxiliary = false;
  return product;
}

void pack(Queue& queue, Product& product, Operand& operand) {
  const View from = operand.view;
  const View to = packed_view(product, operand, queue.temporary(packed_bytes(product, operand)));
  copy(queue,
       {to.data,
        operand.type,
        from.data,
        operand.type,
        {{product.depth, 1, from.column_stride, 0, to.row_stride - product.depth},
         {product.lines_of(operand), to.row_stride, from.row_stride},
         {from.batch_stride == 0 ? 1 : product.batches, to.batch_stride, from.batch_stride}}});
  operand.view = to;
  operand.is_padded = true;
}

}  // namespace

void multiply(Queue& queue, Product product, std::optional<Choice> choice) {
  if (product.rows == 0 || product.columns == 0 || product.batches == 0) return;
  if (product.batches == 1) product.a.view.batch_stride = product.b.view.batch_stride = 0;
  // BLAS reads no operand then, so none can bring in a NaN.
  if (product.depth == 0 || is_zero(product.output.alpha, product.scale)) {
    if (product.sums_batches) product.batches = 1;
    return finish(queue, product, nullptr, 0);
  }

  const auto [rank, workspace_bytes] = choice.value_or(Choice{0, queue.bytes_left()});
  const std::vector<Plan> plans = plans_for(product, queue.gpu, workspace_bytes);
  const Plan& plan = plans[std::min<std::size_t>(rank, plans.size() - 1)];
  if (plan.is_transposed) product = product.transposed();
  if (plan.packs_a) pack(queue, product, product.a);
  if (plan.packs_b) pack(queue, product, product.b);
  if (plan.splits == 1 && !product.sums_batches) return run_tiles(queue, product, plan);
  void* partial_sums = queue.temporary(plan.splits * product.batches * product.rows *
                                       product.columns * bytes_of(product.sum));
  run_tiles(queue, into_partial_sums(product, partial_sums), plan);
  const Index terms = plan.splits * (product.sums_batches ? std::exchange(product.batches, 1) : 1);
  finish(queue, product, partial_sums, terms);
}

}  // namespace warpsim::standins
