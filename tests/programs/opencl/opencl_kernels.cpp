// Runs the kernels of kernels.cl and prints their results: opencl_kernels FILE.cl|FILE.ptx PART
#include <numeric>

#include "host.h"

namespace {

void work_items(Host& cl) {
  cl_mem out = cl.buffer(std::vector<int>(22));
  cl_kernel last = cl.kernel("last_item", out);
  const Host::Sizes ranges[][3] = {{{96}, {32}, {}},
                                   {{12, 6}, {4, 2}, {100, 7}},
                                   {{4, 6, 10}, {2, 3, 5}, {1, 2, 3}},
                                   {{1, 65540}, {1, 1}, {0, 5}}};
  for (const auto& [global, local, offset] : ranges) {
    MUST(cl.launch(last, global, local, offset));
    cl.print<int>("last item", out);
  }
  MUST(cl.launch(last, {1000, 6}));
  cl.print<int>("last item, with no local size", out);
  cl_mem count = cl.buffer(std::vector<int>(1));
  MUST(cl.launch(cl.kernel("count_items", count), {1031, 3}));
  cl.print<int>("items, with no local size", count);
}

void arguments(Host& cl) {
  struct Record {
    cl_char tag;
    cl_long count;
    cl_float2 scale;
  };
  cl_mem out = cl.buffer(std::vector<float>(11));
  MUST(cl.launch(cl.kernel("values", out, cl_char{-3}, cl_ushort{65000}, 2.5, cl_char3{{1, 2, -3}},
                           cl_float4{{4, 5, 6, 7}}, Record{8, 9, {{10, 11}}}, cl_mem{}),
                 {1}));
  cl.print<float>("values", out, " %g");

  std::vector<int> numbers(16);
  std::iota(numbers.begin(), numbers.end(), 0);
  out = cl.buffer(numbers);
  MUST(cl.launch(cl.kernel("spaces", cl.buffer(numbers), out, Local{9}, Local{128},
                           cl.buffer<int>({0, 500000})),
                 {16}, {8}));
  cl.print<int>("spaces", out);
}

void arithmetic(Host& cl) {
  cl_mem out = cl.buffer<cl_long>({0, 0, 0, 0, 0, 0, 0, 0, -1, -1, 0});
  MUST(cl.launch(cl.kernel("atomics", out), {128}, {64}));
  cl.print<cl_long>("atomics", out, " %lx");
  out = cl.buffer(std::vector<float>(21));
  MUST(cl.launch(cl.kernel("arithmetic", out, 0.7F, 1.3), {1}));
  cl.print<float>("arithmetic", out, " %.4f");
  MUST(cl.launch(cl.kernel("say", 7, cl_float4{{1.5F, 2, 3, 4}}), {1}));
  std::fflush(stdout);
  MUST(clFinish(cl.queue));
}

cl_mem image(Host& cl, cl_image_format format, cl_image_desc shape, void* texels = nullptr) {
  cl_mem made = clCreateImage(cl.context, texels != nullptr ? CL_MEM_COPY_HOST_PTR : 0, &format,
                              &shape, texels, &cl.error);
  MUST(cl.error);
  return made;
}

void format(Host& cl, cl_channel_order order, cl_channel_type type) {
  cl_uint texels[8] = {};
  cl_mem two = image(cl, {order, type}, {CL_MEM_OBJECT_IMAGE2D, 2, 1}, texels);
  cl_mem out = cl.buffer(std::vector<int>(8));
  const bool is_integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
  const bool is_signed = type <= CL_SIGNED_INT32;
  MUST(cl.launch(is_integer ? cl.kernel(is_signed ? "write_i" : "write_ui", two,
                                        cl_int4{{5, -300, 70000, 100}})
                            : cl.kernel("write_f", two, cl_float4{{0.25F, -0.6F, 1.5F, 0.75F}}),
                 {1}));
  MUST(cl.launch(cl.kernel(!is_integer ? "read_f"
                           : is_signed ? "read_i"
                                       : "read_ui",
                           two, out),
                 {1}));
  const size_t origin[] = {1, 0, 0};
  const size_t region[] = {1, 1, 1};
  MUST(clEnqueueReadImage(cl.queue, two, CL_TRUE, origin, region, 0, 0, texels, 0, nullptr,
                          nullptr));
  std::printf("format %x %x holds %x %x %x %x, ", order, type, texels[0], texels[1], texels[2],
              texels[3]);
  is_integer ? cl.print<int>("reads", out) : cl.print<float>("reads", out, " %.3f");
}

void formats(Host& cl) {
  for (const cl_channel_type type :
       {CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16, CL_HALF_FLOAT, CL_FLOAT,
        CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16,
        CL_UNSIGNED_INT32}) {
    format(cl, CL_RGBA, type);
  }
  for (const cl_channel_order order :
       {CL_R, CL_A, CL_RG, CL_RA, CL_BGRA, CL_ARGB, CL_INTENSITY, CL_LUMINANCE}) {
    format(cl, order, CL_UNORM_INT8);
  }
  format(cl, CL_R, CL_SIGNED_INT32);
}

void samplers(Host& cl) {
  float texels[] = {1, 2, 4, 8, 16, 32, 64, 128};
  cl_mem source = image(cl, {CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 4, 2}, texels);
  cl_mem out = cl.buffer(std::vector<float>(14));
  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    for (cl_uint mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; ++mode) {
      const bool is_normalised = mode >= CL_ADDRESS_REPEAT;
      cl_sampler sampler = clCreateSampler(cl.context, is_normalised, mode, filter, &cl.error);
      MUST(
          cl.launch(cl.kernel("sample", source, sampler, is_normalised ? 0.25F : 1.0F, out), {14}));
      std::printf("sampler %x %x", filter, mode);
      cl.print<float>("", out, " %.4g");
    }
  }
}

void shapes(Host& cl) {
  const cl_image_format format{CL_R, CL_FLOAT};
  cl_mem backing = cl.buffer(std::vector<float>(4));
  cl_mem a = image(cl, format, {CL_MEM_OBJECT_IMAGE1D, 4});
  cl_mem b = image(cl, format, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, 0, 0, 0, 0, 0, 0, 0, {backing}});
  cl_mem c = image(cl, format, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3});
  cl_mem d = image(cl, format, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3, 0, 2});
  cl_mem e = image(cl, format, {CL_MEM_OBJECT_IMAGE3D, 4, 3, 2});
  cl_mem out = cl.buffer(std::vector<float>(14));
  MUST(cl.launch(cl.kernel("write_shapes", a, b, c, d, e), {4, 3, 2}));
  MUST(cl.launch(cl.kernel("read_shapes", a, b, c, d, e, out), {1}));
  cl.print<float>("shapes", out, " %g");
  cl.print<float>("the buffer behind an image", backing, " %g");

  out = cl.buffer(std::vector<int>(10));
  cl_mem flat = image(cl, {CL_BGRA, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D, 5, 6});
  MUST(cl.launch(cl.kernel("describe_image", flat, e, out), {1}));
  cl.print<int>("facts", out, " %x");
}

}  // namespace

int main(int argc, char** argv) {
  must(argc != 3, "reading the arguments");
  Host cl;
  cl.build(read_text(argv[1]));
  using Parts = std::vector<void (*)(Host&)>;
  const bool images = std::strcmp(argv[2], "images") == 0;
  for (const auto part :
       images ? Parts{formats, samplers, shapes} : Parts{work_items, arguments, arithmetic}) {
    part(cl);
  }
}
