// Surface loads, stores, reductions and queries, and what happens out of bounds.
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include "../arrays.h"

constexpr int kThreads = 64;

struct Access {
  int at[3];
  uint32_t words[4];
};

template <class Instruction>
__global__ void apply(Instruction instruction, cudaSurfaceObject_t surface, Access* accesses,
                      bool in_turn) {
  // Stores that are clamped to one place must come in a known order.
#pragma unroll 1
  for (unsigned turn = 0; turn < (in_turn ? kThreads : 1); ++turn) {
    if (!in_turn || turn == threadIdx.x) instruction(surface, accesses[threadIdx.x]);
    __threadfence();
    __syncthreads();
  }
}

struct Form {
  std::string name;
  std::function<void(cudaSurfaceObject_t, Access*)> launch;
};

template <class Instruction>
Form form(const std::string& name, Instruction instruction) {
  return {name, [=](cudaSurfaceObject_t surface, Access* accesses) {
            apply<<<1, kThreads>>>(instruction, surface, accesses, name.find("sust") == 0);
          }};
}

// h0 to h3 and w0, w1 hold the words as narrow and as wide values.
#define PTX(name, text)                                                              \
  form(name, [] __device__(cudaSurfaceObject_t surface, Access& a) {                 \
    asm volatile(                                                                    \
        "{.reg .b16 h<4>; .reg .b64 w<2>; mov.b32 {h0,h1}, %0; mov.b32 {h2,h3}, %1;" \
        "mov.b64 w0, {%0,%1}; mov.b64 w1, {%2,%3};" text ";}"                        \
        : "+r"(a.words[0]), "+r"(a.words[1]), "+r"(a.words[2]), "+r"(a.words[3])     \
        : "l"(surface), "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2])                     \
        : "memory");                                                                 \
  })
#define AT1 "[%4, {%5}]"
#define AT2 "[%4, {%5,%6}]"
#define AT3 "[%4, {%5,%6,%7,%7}]"
#define LAYER1 "[%4, {%7,%5}]"
#define LAYER2 "[%4, {%7,%5,%6,%6}]"
#define LOAD(name, to, at) PTX(name, name " " to ", " at)
#define LOAD_NARROW(name, to, at) \
  PTX(name, name " " to ", " at "; mov.b32 %0, {h0,h1}; mov.b32 %1, {h2,h3}")
#define LOAD_WIDE(name, to, at) \
  PTX(name, name " " to ", " at "; mov.b64 {%0,%1}, w0; mov.b64 {%2,%3}, w1")
#define STORE(name, at, from) PTX(name, name " " at ", " from)

struct Surface {
  cudaArray_t array;
  cudaSurfaceObject_t object = 0;

  Surface(cudaChannelFormatDesc format, Shape shape) {
    shape.flags |= cudaArraySurfaceLoadStore;
    const cudaResourceDesc resource = filled_array(format, shape, random_bits());
    array = resource.res.array.array;
    CHECK(cudaCreateSurfaceObject(&object, &resource));
  }
};

const Shape kRow{12};
const Shape kPlane{12, 5};
const Shape kBox{12, 5, 3};
const Shape kRows{12, 0, 3, cudaArrayLayered};
const Shape kPlanes{12, 5, 3, cudaArrayLayered};

cudaChannelFormatDesc texel_of(int bytes) {
  const int count = std::max(bytes / 4, 1);
  return channels(count, 8 * bytes / count, cudaChannelFormatKindUnsigned);
}

// x counts in steps of `step`. Only a form that traps keeps within bounds.
void show(const Form& form, Shape shape, int step, cudaChannelFormatDesc format,
          const Words& values = random_bits()) {
  const Surface surface(format, shape);
  const int margin = form.name.find("trap") == std::string::npos ? 2 : 0;
  const int bytes = (format.x + format.y + format.z + format.w) / 8;
  const bool counts_texels = form.name.find(".p.") != std::string::npos;
  const size_t extents[] = {counts_texels ? shape.width : shape.width * bytes / step, shape.height,
                            shape.depth};
  Access* accesses = shared_array<Access>(kThreads);
  Random random;
  for (int i = 0; i < kThreads; ++i) {
    for (int axis = 0; axis < 3; ++axis)
      accesses[i].at[axis] =
          random.next() % (std::max<size_t>(extents[axis], 1) + 2 * margin) - margin;
    accesses[i].at[0] *= step;
    std::generate_n(accesses[i].words, 4, std::cref(values));
  }
  form.launch(surface.object, accesses);
  finish();
  std::vector<uint32_t> words;
  copy_whole(surface.array, words);
  for (int i = 0; i < kThreads; ++i)
    words.insert(words.end(), accesses[i].words, accesses[i].words + 4);
  char note[64];
  std::sprintf(note, ", kind %d of %d %d %d %d", format.f, format.x, format.y, format.z, format.w);
  show_digest(form.name + note, words.data(), words.size());
}

void show(const Form& form, Shape shape, int bytes) { show(form, shape, bytes, texel_of(bytes)); }

void loads() {
  show(LOAD("suld.b.1d.b32.trap", "{%0}", AT1), kRow, 4);
  show(LOAD("suld.b.1d.ca.v2.b32.clamp", "{%0,%1}", AT1), kRow, 8);
  show(LOAD("suld.b.2d.cg.v4.b32.zero", "{%0,%1,%2,%3}", AT2), kPlane, 16);
  show(LOAD("suld.b.2d.cs.b32.clamp", "%0", AT2), kPlane, 4);
  show(LOAD("suld.b.3d.cv.b32.clamp", "{%0}", AT3), kBox, 4);
  show(LOAD("suld.b.3d.b32.zero", "{%0}", AT3), kBox, 4);
  show(LOAD("suld.b.a1d.b32.zero", "{%0}", LAYER1), kRows, 4);
  show(LOAD("suld.b.a1d.b32.clamp", "{%0}", LAYER1), kRows, 4);
  show(LOAD("suld.b.a2d.b32.zero", "{%0}", LAYER2), kPlanes, 4);
  show(LOAD("suld.b.a2d.b32.clamp", "{%0}", LAYER2), kPlanes, 4);
  show(LOAD("suld.b.a2d.b32.trap", "{%0}", LAYER2), {5, 5, 6, cudaArrayCubemap}, 4);
  show(LOAD_NARROW("suld.b.2d.b8.clamp", "{h0}", AT2), kPlane, 1);
  show(LOAD_NARROW("suld.b.2d.v2.b8.zero", "{h0,h1}", AT2), kPlane, 2);
  show(LOAD_NARROW("suld.b.2d.v4.b8.trap", "{h0,h1,h2,h3}", AT2), kPlane, 4);
  show(LOAD_NARROW("suld.b.2d.b16.zero", "{h0}", AT2), kPlane, 2);
  show(LOAD_NARROW("suld.b.2d.v4.b16.clamp", "{h0,h1,h2,h3}", AT2), kPlane, 8);
  show(LOAD_WIDE("suld.b.2d.b64.clamp", "{w0}", AT2), kPlane, 8);
  show(LOAD_WIDE("suld.b.2d.v2.b64.zero", "{w0,w1}", AT2), kPlane, 16);
  // An access need not have the size of a texel.
  for (const int bytes : {1, 16}) {
    show(LOAD("suld.b.2d.b32.clamp", "{%0}", AT2), {13, 5}, 4, texel_of(bytes));
    show(LOAD("suld.b.2d.b32.zero", "{%0}", AT2), {13, 5}, 4, texel_of(bytes));
  }
}

void stores() {
  show(STORE("sust.b.1d.b32.trap", AT1, "{%0}"), kRow, 4);
  show(STORE("sust.b.2d.wb.v2.b32.clamp", AT2, "{%0,%1}"), kPlane, 8);
  show(STORE("sust.b.3d.cg.v4.b32.zero", AT3, "{%0,%1,%2,%3}"), kBox, 16);
  show(STORE("sust.b.a1d.cs.b8.zero", LAYER1, "{h0}"), kRows, 1);
  show(STORE("sust.b.a2d.wt.v4.b8.clamp", LAYER2, "{h0,h1,h2,h3}"), kPlanes, 4);
  show(STORE("sust.b.2d.v2.b16.zero", AT2, "{h0,h1}"), kPlane, 4);
  show(STORE("sust.b.2d.b64.trap", AT2, "{w0}"), kPlane, 8);
  show(STORE("sust.b.2d.v2.b64.clamp", AT2, "{w0,w1}"), kPlane, 16);
  show(STORE("sust.b.2d.b32.zero", AT2, "{%0}"), kPlane, 4, texel_of(16));
}

void formatted_stores() {
  const Form four = STORE("sust.p.2d.v4.b32.zero", AT2, "{%0,%1,%2,%3}");
  const Words integers = [random = Random()]() mutable -> uint32_t {
    const int32_t bits = random.next();
    return bits >> random.next() % 32;
  };
  const Words floats = [random = Random()]() mutable {
    const float edges[] = {NAN, INFINITY, -1e30F, 1e-7F, 65519, 0.5F, -0.0F, 70000};
    const uint64_t bits = random.next();
    return bits_of(bits % 4 == 0 ? edges[bits / 4 % 8] : (bits >> 40) * 0x3p-24F - 1.5F);
  };
  for (const int bits : {8, 16, 32}) {
    show(four, kPlane, 1, channels(4, bits, cudaChannelFormatKindSigned), integers);
    show(four, kPlane, 1, channels(2, bits, cudaChannelFormatKindUnsigned), integers);
    if (bits != 8) show(four, kPlane, 1, channels(4, bits, cudaChannelFormatKindFloat), floats);
  }
  show(four, kPlane, 1, channels(4, 8, cudaChannelFormatKindUnsignedNormalized8X4), floats);
  show(four, kPlane, 1, channels(4, 8, cudaChannelFormatKindSignedNormalized8X4), floats);
  show(four, kPlane, 1, channels(4, 16, cudaChannelFormatKindUnsignedNormalized16X4), floats);
  show(four, kPlane, 1, channels(4, 16, cudaChannelFormatKindSignedNormalized16X4), floats);
  show(STORE("sust.p.1d.b32.trap", AT1, "{%0}"), kRow, 1, texel_of(2), integers);
  show(STORE("sust.p.3d.v2.b32.clamp", AT3, "{%0,%1}"), kBox, 1, texel_of(8), integers);
}

void reductions() {
  show(STORE("sured.b.add.1d.u32.trap", AT1, "%0"), kRow, 4);
  show(STORE("sured.b.add.2d.s32.clamp", AT2, "%0"), kPlane, 4);
  show(STORE("sured.b.add.3d.u64.zero", AT3, "w0"), kBox, 8);
  show(STORE("sured.b.min.2d.u32.zero", AT2, "%0"), kPlane, 4);
  show(STORE("sured.b.min.2d.s64.zero", AT2, "w0"), kPlane, 8);
  show(STORE("sured.b.max.2d.s32.trap", AT2, "%0"), kPlane, 4);
  show(STORE("sured.b.max.2d.u64.clamp", AT2, "w0"), kPlane, 8);
  show(STORE("sured.b.and.2d.b32.zero", AT2, "%0"), kPlane, 4);
  show(STORE("sured.b.or.2d.b32.zero", AT2, "%0"), kPlane, 4);
  for (const auto kind : {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned}) {
    show(STORE("sured.p.add.2d.b32.zero", AT2, "%0"), kPlane, 1, channels(1, 32, kind));
    show(STORE("sured.p.min.2d.b32.clamp", AT2, "%0"), kPlane, 1, channels(1, 32, kind));
    show(STORE("sured.p.max.1d.b64.trap", AT1, "w0"), kRow, 1, channels(2, 32, kind));
  }
}

// The other queries need a surface reference.
void queries() {
  const Form query =
      PTX("suq", "suq.width.b32 %0, [%4]; suq.height.b32 %1, [%4]; suq.depth.b32 %2, [%4]");
  for (const Shape& shape : {kRow, kPlane, kBox, kRows, kPlanes}) {
    Access* access = shared_array<Access>(kThreads);
    query.launch(Surface(texel_of(8), shape).object, access);
    finish();
    std::printf("%zu x %zu x %zu, flags %u: %u %u %u\n", shape.width, shape.height, shape.depth,
                shape.flags, access->words[0], access->words[1], access->words[2]);
  }
}

// A fault lasts as long as its process.
void provoke(const Form& form, Access access) {
  std::fflush(stdout);
  if (fork() != 0) return (void)wait(nullptr);
  Access* accesses = shared_array<Access>(kThreads);
  accesses[5] = access;
  form.launch(Surface(texel_of(4), kPlane).object, accesses);
  std::printf("%s at %d, %d: %s\n", form.name.c_str(), access.at[0], access.at[1],
              cudaGetErrorName(cudaDeviceSynchronize()));
  std::exit(0);
}

int main() {
  provoke(LOAD("suld.b.2d.b32.trap", "{%0}", AT2), {48, 0});
  provoke(STORE("sust.b.2d.b32.trap", AT2, "{%0}"), {0, -1});
  provoke(LOAD("suld.b.2d.b32.zero", "{%0}", AT2), {6, 0});
  loads();
  stores();
  formatted_stores();
  reductions();
  queries();
}
