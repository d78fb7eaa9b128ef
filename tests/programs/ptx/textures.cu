// Texture fetches and queries: every geometry, format, address mode and filter.
#include <cmath>

#include "../arrays.h"

constexpr int kQueries = 256;

struct Query {
  uint32_t at[4];
  float level;
  float dx[3];
  float dy[3];
  int offset[3];
};

template <class Instruction>
__global__ void apply(Instruction instruction, cudaTextureObject_t texture, const Query* queries,
                      uint4* results) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = instruction(texture, queries[i]);
}

struct Form {
  std::string name;
  std::function<void(cudaTextureObject_t, const Query*, uint4*, int)> launch;
};

template <class Instruction>
Form form(const char* name, Instruction instruction) {
  return {name, [=](cudaTextureObject_t texture, const Query* queries, uint4* results, int count) {
            apply<<<count / 128, 128>>>(instruction, texture, queries, results);
          }};
}

#define PTX(name, text)                                                                  \
  form(name, [] __device__(cudaTextureObject_t texture, const Query& q) {                \
    uint4 r{};                                                                           \
    asm volatile(text                                                                    \
                 : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                            \
                 : "l"(texture), "r"(q.at[0]), "r"(q.at[1]), "r"(q.at[2]), "r"(q.at[3]), \
                   "f"(q.level), "f"(q.dx[0]), "f"(q.dx[1]), "f"(q.dx[2]), "f"(q.dy[0]), \
                   "f"(q.dy[1]), "f"(q.dy[2]), "r"(q.offset[0]), "r"(q.offset[1]),       \
                   "r"(q.offset[2]));                                                    \
    return r;                                                                            \
  })
#define FETCH(name, operands) PTX(name, name " {%0,%1,%2,%3}, " operands ";")
#define AT1 "[%4, {%5}]"
#define AT2 "[%4, {%5,%6}]"
#define AT4 "[%4, {%5,%6,%7,%8}]"
#define GRADIENTS1 ", {%10}, {%13}"
#define GRADIENTS2 ", {%10,%11}, {%13,%14}"
#define GRADIENTS3 ", {%10,%11,%12,%12}, {%13,%14,%15,%15}"

// What each coordinate of the queries is drawn from.
struct Range {
  float least;
  float most;
  bool is_whole = false;
};
using Queries = std::vector<Query>;

// Half of the values lie on a coarse grid, where texels and weights change.
Queries queries_in(std::vector<Range> ranges, int count = kQueries) {
  Random random;
  const auto draw = [&random](float least, float most, bool is_coarse) {
    const float value = least + (most - least) * (random.next() % (1 << 24)) / (1 << 24);
    return is_coarse ? std::round(value * 8) / 8 : value;
  };
  Queries queries(count);
  for (int i = 0; i < count; ++i) {
    Query& query = queries[i];
    for (size_t axis = 0; axis < ranges.size(); ++axis) {
      const float value = draw(ranges[axis].least, ranges[axis].most, i % 2 == 0);
      query.at[axis] = ranges[axis].is_whole ? int(std::floor(value)) : bits_of(value);
    }
    query.level = draw(-1, 6, i % 2 == 0);
    const float scale = std::ldexp(1.0F, -int(random.next() % 6));
    for (int axis = 0; axis < 3; ++axis) {
      query.dx[axis] = draw(-1, 1, false) * scale;
      query.dy[axis] = draw(-1, 1, false) * scale;
      query.offset[axis] = int(random.next() % 16) - 8;
    }
  }
  return queries;
}

cudaTextureDesc sampler(cudaTextureAddressMode mode, bool is_normalised, bool is_linear = false) {
  cudaTextureDesc description{{mode, mode, mode}};
  description.filterMode = is_linear ? cudaFilterModeLinear : cudaFilterModePoint;
  description.normalizedCoords = is_normalised;
  description.maxMipmapLevelClamp = 16;
  const float border[] = {0.25F, 300, -3, 1};
  std::copy(border, border + 4, description.borderColor);
  return description;
}

std::string name_of(const cudaTextureDesc& sampler) {
  const char* modes[] = {" wrap", " clamp", " mirror", " border"};
  return std::string(modes[sampler.addressMode[0]]) +
         (sampler.normalizedCoords ? " normalised" : "") + (sampler.filterMode ? " linear" : "") +
         (sampler.mipmapFilterMode ? " between levels" : "") + (sampler.sRGB ? " sRGB" : "") +
         (sampler.readMode ? " as floats" : "") + (sampler.seamlessCubemap ? " seamless" : "");
}

std::vector<uint4> run(const Form& form, cudaTextureObject_t texture, const Queries& queries) {
  Query* inputs = shared_array<Query>(queries.size());
  uint4* outputs = shared_array<uint4>(queries.size());
  std::copy(queries.begin(), queries.end(), inputs);
  form.launch(texture, inputs, outputs, queries.size());
  finish();
  std::vector<uint4> results(outputs, outputs + queries.size());
  CHECK(cudaFree(inputs));
  CHECK(cudaFree(outputs));
  return results;
}

void show(const Form& form, const cudaResourceDesc& resource, const cudaTextureDesc& sampler,
          const Queries& queries, const std::string& note = "",
          const cudaResourceViewDesc* view = nullptr) {
  const std::string name = form.name + name_of(sampler) + (note.empty() ? "" : ", " + note);
  cudaTextureObject_t texture = 0;
  if (const cudaError_t status = cudaCreateTextureObject(&texture, &resource, &sampler, view)) {
    std::printf("%s %s\n", cudaGetErrorName(status), name.c_str());
    cudaGetLastError();
    return;
  }
  const std::vector<uint4> results = run(form, texture, queries);
  show_digest(name, results.data(), results.size());
  CHECK(cudaDestroyTextureObject(texture));
}

const cudaChannelFormatDesc kFloat4 = channels(4, 32, cudaChannelFormatKindFloat);
const cudaTextureDesc kClamp = sampler(cudaAddressModeClamp, false);
const cudaTextureDesc kBorder = sampler(cudaAddressModeBorder, false);
constexpr Range kTexels{-3, 16};
constexpr Range kIndices{-3, 16, true};
constexpr Range kUnits{-1.5F, 2.5F};
constexpr Range kLayers{-1, 5, true};
constexpr Range kDirections{-1, 1};

void formats() {
  const Form as_words = FETCH("tex.2d.v4.u32.f32", AT2);
  const Form as_floats = FETCH("tex.2d.v4.f32.f32", AT2);
  const Form as_signed = FETCH("tex.2d.v4.s32.f32", AT2);
  const Form as_pairs = PTX("tex.2d.v2.f16x2.f32", "tex.2d.v2.f16x2.f32 {%0,%1}, " AT2 ";");
  const Form as_halves =
      PTX("tex.2d.v4.f16.f32", "{.reg .b16 h<4>; tex.2d.v4.f16.f32 {h0,h1,h2,h3}, " AT2
                               "; mov.b32 %0, {h0,h1}; mov.b32 %1, {h2,h3};}");
  const Queries queries = queries_in({{-1, 14}, {-1, 12}});
  const auto show_format = [&](cudaChannelFormatDesc format) {
    char note[64];
    std::sprintf(note, "kind %d of %d %d %d %d", format.f, format.x, format.y, format.z, format.w);
    const cudaResourceDesc array = filled_array(format, {13, 11}, random_bits());
    const bool is_integer = format.f <= cudaChannelFormatKindUnsigned;
    cudaTextureDesc reading = kBorder;
    show(!is_integer ? as_floats : format.f ? as_words : as_signed, array, reading, queries, note);
    if (format.f != cudaChannelFormatKindFloat) {
      reading.readMode = cudaReadModeNormalizedFloat;
      show(as_floats, array, reading, queries, note);
    }
    if (format.w == 0 && format.x != 8) return;
    show(as_pairs, array, reading, queries, note);
    show(as_halves, array, reading, queries, note);
    reading.sRGB = 1;
    show(as_floats, array, reading, queries, note);
  };
  for (int kind = cudaChannelFormatKindSigned; kind <= cudaChannelFormatKindFloat; ++kind) {
    for (int bits = kind == cudaChannelFormatKindFloat ? 16 : 8; bits <= 32; bits *= 2) {
      for (const int count : {1, 2, 4})
        show_format(channels(count, bits, cudaChannelFormatKind(kind)));
    }
  }
  show_format(channels(4, 8, cudaChannelFormatKindUnsignedNormalized8X4));
  show_format(channels(2, 16, cudaChannelFormatKindUnsignedNormalized16X2));
  show_format(channels(1, 8, cudaChannelFormatKindSignedNormalized8X1));
  show_format(channels(4, 16, cudaChannelFormatKindSignedNormalized16X4));
  show_format({10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102});
}

void filtered_formats() {
  const Form fetch = FETCH("tex.2d.v4.f32.f32", AT2);
  const Queries queries = queries_in({{-1, 14}, {-1, 12}});
  cudaTextureDesc linear = sampler(cudaAddressModeBorder, false, true);
  for (const int bits : {16, 32}) {
    show(fetch,
         filled_array(channels(4, bits, cudaChannelFormatKindFloat), {13, 11}, random_bits()),
         linear, queries, "floats of " + std::to_string(bits));
  }
  linear.readMode = cudaReadModeNormalizedFloat;
  for (const auto kind : {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned}) {
    for (const int bits : {8, 16}) {
      show(fetch, filled_array(channels(4, bits, kind), {13, 11}, random_bits()), linear, queries,
           (kind ? "unsigned of " : "signed of ") + std::to_string(bits));
    }
  }
}

void address_modes() {
  const Form by_float[] = {FETCH("tex.1d.v4.f32.f32", AT1), FETCH("tex.2d.v4.f32.f32", AT2),
                           FETCH("tex.3d.v4.f32.f32", AT4)};
  const Form by_index[] = {FETCH("tex.1d.v4.f32.s32", AT1), FETCH("tex.2d.v4.f32.s32", AT2),
                           FETCH("tex.3d.v4.f32.s32", AT4)};
  const Form shifted[] = {FETCH("tex.1d.v4.f32.f32", AT1 ", {%16}"),
                          FETCH("tex.2d.v4.f32.f32", AT2 ", {%16,%17}"),
                          FETCH("tex.3d.v4.f32.f32", AT4 ", {%16,%17,%18,%18}")};
  const Shape shapes[] = {{13}, {13, 8}, {13, 8, 5}};
  Queries extremes = queries_in({kUnits, kUnits, kUnits});
  const float values[] = {NAN, INFINITY, -INFINITY, 1e30F, -1e30F, 70000.3F, -1e-40F, -1e-10F};
  for (int i = 0; i < kQueries; ++i) extremes[i].at[0] = bits_of(values[i % 8]);
  for (int i = 0; i < 3; ++i) {
    const cudaResourceDesc array = filled_array(kFloat4, shapes[i], whole_floats());
    for (int choice = 0; choice < 16; ++choice) {
      const cudaTextureDesc modes =
          sampler(cudaTextureAddressMode(choice % 4), choice & 4, choice & 8);
      const Range range = modes.normalizedCoords ? kUnits : kTexels;
      show(by_float[i], array, modes, queries_in({range, range, range}));
      if (choice % 3 == i)
        show(shifted[i], array, modes, queries_in({range, range, range}), "offsets");
      if (choice % 3 == i)
        show(by_index[i], array, modes, queries_in({kIndices, kIndices, kIndices}));
      if (i == 0) show(by_float[i], array, modes, extremes, "extremes");
    }
  }
  const cudaResourceDesc plane = filled_array(kFloat4, shapes[1], whole_floats());
  cudaTextureDesc mixed = sampler(cudaAddressModeMirror, true, true);
  mixed.addressMode[1] = cudaAddressModeBorder;
  const Queries units = queries_in({kUnits, kUnits});
  show(by_float[1], plane, mixed, units, "and border");
  show(PTX("tex.2d.v4.f32.f32",
           "{.reg .pred p; tex.2d.v4.f32.f32 {%0,%1,%2,%3}|p, " AT2 "; selp.b32 %3, 1, 2, p;}"),
       plane, mixed, units, "residency");
  show(FETCH("tex.2d.v4.f32.s32", AT2 ", {%16,%17}"), plane, kClamp,
       queries_in({kIndices, kIndices}), "offsets");
  show(by_float[0], plane, kBorder, queries_in({kTexels}), "of a plane");
  show(by_float[1], filled_array(kFloat4, shapes[0], whole_floats()), kBorder,
       queries_in({kTexels, {-1, 2}}), "of a row");
}

void linear_memory() {
  uint32_t* words = nullptr;
  std::vector<uint32_t> contents(4096);
  std::generate(contents.begin(), contents.end(), whole_floats());
  CHECK(cudaMalloc(&words, 4 * contents.size()));
  CHECK(cudaMemcpy(words, contents.data(), 4 * contents.size(), cudaMemcpyHostToDevice));
  const Form by_index = FETCH("tex.1d.v4.f32.s32", AT1);
  const Form in_plane = FETCH("tex.2d.v4.f32.f32", AT2);
  cudaResourceDesc buffer{cudaResourceTypeLinear};
  cudaResourceDesc pitched{cudaResourceTypePitch2D};
  for (const int count : {1, 2, 4}) {
    const cudaChannelFormatDesc format = channels(count, 32, cudaChannelFormatKindFloat);
    const std::string note = std::to_string(count) + " channels in linear memory";
    buffer.res.linear = {words + 128, format, 200};
    pitched.res.pitch2D = {words + 128, format, 13, 8, 224};
    for (const cudaTextureDesc& modes :
         {kClamp, kBorder, sampler(cudaAddressModeWrap, true, true)}) {
      const Range range = modes.normalizedCoords ? kUnits : kTexels;
      show(by_index, buffer, modes, queries_in({{-5, 60, true}}), note);
      show(in_plane, pitched, modes, queries_in({range, range}), note);
    }
  }
  cudaTextureDesc as_floats = kClamp;
  as_floats.readMode = cudaReadModeNormalizedFloat;
  buffer.res.linear.desc = channels(1, 8, cudaChannelFormatKindUnsigned);
  show(by_index, buffer, as_floats, queries_in({{-5, 220, true}}), "bytes");
}

void layers_and_cubes() {
  const auto rows = filled_array(kFloat4, {13, 0, 4, cudaArrayLayered}, whole_floats());
  const auto planes = filled_array(kFloat4, {13, 8, 4, cudaArrayLayered}, whole_floats());
  const auto cube = filled_array(kFloat4, {8, 8, 6, cudaArrayCubemap}, whole_floats());
  const auto cubes =
      filled_array(kFloat4, {8, 8, 18, cudaArrayCubemap | cudaArrayLayered}, whole_floats());
  const Queries layered = queries_in({kLayers, kTexels, kTexels});
  const Queries directions = queries_in({kDirections, kDirections, kDirections});
  const Queries layered_directions = queries_in({kLayers, kDirections, kDirections, kDirections});
  for (int choice = 0; choice < 4; ++choice) {
    const cudaTextureDesc modes =
        sampler(choice & 1 ? cudaAddressModeBorder : cudaAddressModeClamp, false, choice & 2);
    show(FETCH("tex.a1d.v4.f32.f32", AT2), rows, modes, layered);
    show(FETCH("tex.a2d.v4.f32.f32", AT4), planes, modes, layered);
    show(FETCH("tex.a2d.v4.f32.s32", AT4), planes, modes,
         queries_in({kLayers, kIndices, kIndices}));
  }
  for (int choice = 0; choice < 10; ++choice) {
    cudaTextureDesc modes =
        sampler(choice & 2 ? cudaAddressModeWrap : cudaAddressModeClamp, choice < 8, choice & 1);
    modes.seamlessCubemap = (choice & 4) != 0;
    show(FETCH("tex.cube.v4.f32.f32", AT4), cube, modes, directions);
    show(FETCH("tex.acube.v4.f32.f32", AT4), cubes, modes, layered_directions);
  }
  const cudaTextureDesc normalised = sampler(cudaAddressModeClamp, true);
  show(FETCH("tld4.g.a2d.v4.f32.f32", AT4), planes, kClamp, layered);
  show(FETCH("tld4.b.cube.v4.f32.f32", AT4), cube, normalised, directions);
  show(FETCH("tld4.a.acube.v4.f32.f32", AT4), cubes, normalised, layered_directions);
  const cudaResourceViewDesc view{cudaResViewFormatUnsignedInt4, 13, 8, 4, 0, 0, 1, 2};
  show(FETCH("tex.a2d.v4.u32.f32", AT4), planes, kClamp, layered, "view", &view);
}

void gathers() {
  const Shape shape{13, 8, 0, cudaArrayTextureGather};
  const auto floats = filled_array(kFloat4, shape, whole_floats());
  const auto bytes =
      filled_array(channels(2, 8, cudaChannelFormatKindSigned), shape, random_bits());
  for (int choice = 0; choice < 8; ++choice) {
    const cudaTextureDesc modes = sampler(cudaTextureAddressMode(choice % 4), choice & 4);
    const Range range = modes.normalizedCoords ? kUnits : kTexels;
    const Queries queries = queries_in({range, range});
    show(FETCH("tld4.r.2d.v4.f32.f32", AT2), floats, modes, queries);
    if (choice % 2 == 0) continue;
    show(FETCH("tld4.a.2d.v4.f32.f32", AT2 ", {%16,%17}"), floats, modes, queries, "offsets");
    show(FETCH("tld4.g.2d.v4.s32.f32", AT2), bytes, modes, queries);
    show(FETCH("tld4.a.2d.v4.u32.f32", AT2), bytes, modes, queries);
  }
}

void mipmaps() {
  const auto row = filled_array(kFloat4, {32, 0, 0, 0, 6}, whole_floats());
  const auto plane = filled_array(kFloat4, {27, 12, 0, 0, 5}, whole_floats());
  const auto box = filled_array(kFloat4, {16, 8, 6, 0, 4}, whole_floats());
  const auto planes = filled_array(kFloat4, {16, 8, 3, cudaArrayLayered, 4}, whole_floats());
  const auto cube = filled_array(kFloat4, {16, 16, 6, cudaArrayCubemap, 5}, whole_floats());
  const Queries units = queries_in({kUnits, kUnits, kUnits});
  const Queries layered = queries_in({kLayers, kUnits, kUnits});
  const Form at_level = FETCH("tex.level.2d.v4.f32.f32", AT2 ", %9");
  for (int choice = 0; choice < 4; ++choice) {
    cudaTextureDesc modes = sampler(cudaAddressModeWrap, true, choice & 1);
    modes.mipmapFilterMode = cudaTextureFilterMode(choice / 2);
    show(FETCH("tex.base.2d.v4.f32.f32", AT2), plane, modes, units);
    show(FETCH("tex.level.1d.v4.f32.f32", AT1 ", %9"), row, modes, units);
    show(at_level, plane, modes, units);
    show(FETCH("tex.level.3d.v4.f32.f32", AT4 ", %9"), box, modes, units);
    show(FETCH("tex.level.a2d.v4.f32.f32", AT4 ", %9, {%16,%17}"), planes, modes, layered);
    show(FETCH("tex.level.cube.v4.f32.f32", AT4 ", %9"), cube, modes, units);
    show(FETCH("tex.grad.1d.v4.f32.f32", AT1 GRADIENTS1), row, modes, units);
    show(FETCH("tex.grad.2d.v4.f32.f32", AT2 GRADIENTS2), plane, modes, units);
    show(FETCH("tex.grad.3d.v4.f32.f32", AT4 GRADIENTS3), box, modes, units);
    show(FETCH("tex.grad.a2d.v4.f32.f32", AT4 GRADIENTS2), planes, modes, layered);
    show(FETCH("tex.grad.cube.v4.f32.f32", AT4 GRADIENTS3), cube, modes, units);
    modes.mipmapLevelBias = 0.75F;
    modes.minMipmapLevelClamp = 0.5F;
    modes.maxMipmapLevelClamp = 3.25F;
    show(at_level, plane, modes, units, "biased and bounded");
    show(FETCH("tex.2d.v4.f32.f32", AT2), plane, modes, units, "biased and bounded");
  }
  const cudaResourceViewDesc view{cudaResViewFormatFloat4, 27, 12, 0, 1, 3};
  show(at_level, plane, sampler(cudaAddressModeWrap, true), units, "view", &view);
  show(at_level, plane, kClamp, units);
}

#define ASK(a, b, c, d)                                     \
  PTX(a " " b " " c " " d, "txq." a ".b32 %0, [%4]; txq." b \
                           ".b32 %1, [%4];"                 \
                           "txq." c ".b32 %2, [%4]; txq." d ".b32 %3, [%4];")

void queries() {
  const Form forms[] = {ASK("width", "height", "depth", "width"),
                        PTX("at level 1",
                            "txq.level.width.b32 %0, [%4], 1; txq.level.height.b32 %1, [%4], 1;"
                            "txq.level.depth.b32 %2, [%4], 1;"),
                        PTX("istypep",
                            "{.reg .pred p; istypep.texref p, %4; selp.b32 %0, 1, 0, p;"
                            "istypep.samplerref p, %4; selp.b32 %1, 1, 0, p;"
                            "istypep.surfref p, %4; selp.b32 %2, 1, 0, p;}")};
  const Shape shapes[] = {{13},
                          {13, 8},
                          {13, 8, 5},
                          {13, 0, 4, cudaArrayLayered},
                          {13, 8, 4, cudaArrayLayered, 3},
                          {8, 8, 6, cudaArrayCubemap},
                          {8, 8, 12, cudaArrayCubemap | cudaArrayLayered},
                          {16, 8, 6, 0, 4}};
  int choice = 0;
  for (const Shape& shape : shapes) {
    const cudaResourceDesc array = filled_array(kFloat4, shape, whole_floats());
    const cudaTextureDesc modes =
        sampler(cudaTextureAddressMode(choice % 4), choice > 1, choice & 1);
    ++choice;
    cudaTextureObject_t texture = 0;
    CHECK(cudaCreateTextureObject(&texture, &array, &modes, nullptr));
    for (const Form& form : forms) {
      const uint4 r = run(form, texture, Queries(128))[0];
      std::printf("%zu x %zu x %zu, flags %u, %s: %u %u %u %u\n", shape.width, shape.height,
                  shape.depth, shape.flags, form.name.c_str(), r.x, r.y, r.z, r.w);
    }
  }
}

int main() {
  formats();
  filtered_formats();
  address_modes();
  linear_memory();
  layers_and_cubes();
  gathers();
  mipmaps();
  queries();
}
