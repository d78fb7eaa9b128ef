// Level 1, gemv, ger, geam and the triangular solvers, with random sizes and steps, against the
// host.
#include "matrices.h"

template <class T, class R>
struct Functions;

#define FUNCTIONS(T, R, kind, L, l, RL, u, c)                    \
  template <>                                                    \
  struct Functions<T, R> {                                       \
    static constexpr Type type = kind;                           \
    static constexpr auto axpy = cublas##L##axpy;                \
    static constexpr auto scal = cublas##L##scal;                \
    static constexpr auto copy = cublas##L##copy_64;             \
    static constexpr auto swap = cublas##L##swap;                \
    static constexpr auto rot = cublas##L##rot;                  \
    static constexpr auto rotg = cublas##L##rotg;                \
    static constexpr auto dot = cublas##L##dot##u;               \
    static constexpr auto dotc = cublas##L##dot##c;              \
    static constexpr auto asum = cublas##RL##asum;               \
    static constexpr auto nrm2 = cublas##RL##nrm2;               \
    static constexpr auto amax = cublasI##l##amax;               \
    static constexpr auto amin = cublasI##l##amin_64;            \
    static constexpr auto gemv = cublas##L##gemvStridedBatched;  \
    static constexpr auto ger = cublas##L##ger##c;               \
    static constexpr auto geam = cublas##L##geam;                \
    static constexpr auto trsm = cublas##L##trsm;                \
    static constexpr auto trsm_batched = cublas##L##trsmBatched; \
    static constexpr auto trsv = cublas##L##trsv;                \
  };
FUNCTIONS(float, float, CUDA_R_32F, S, s, S, , )
FUNCTIONS(double, double, CUDA_R_64F, D, d, D, , )
FUNCTIONS(cuComplex, float, CUDA_C_32F, C, c, Sc, u, c)
FUNCTIONS(cuDoubleComplex, double, CUDA_C_64F, Z, z, Dz, u, c)

struct Strided {
  Strided(Type type, int length, int step)
      : length(length), step(step), array(type, length * std::abs(step), between(0, 1)) {}

  Number& operator[](int i) { return array[step > 0 ? i * step : (i + 1 - length) * step]; }

  int length, step;
  Array array;
};

int any_step() { return one_of({1, 1, 3, -2}); }

template <class T, class R>
struct Tests : Functions<T, R> {
  using F = Functions<T, R>;
  static constexpr Type kReal = sizeof(R) == 4 ? CUDA_R_32F : CUDA_R_64F;

  const bool on_device = between(0, 1);
  const Factor alpha{F::type, small_number(F::type)};
  const Factor beta{F::type, one_of<Number>({0, small_number(F::type)})};

  static T* data(const Array& array) { return array.at<T>(); }

  // Runs a function that gives one number, in the pointer mode of the case.
  template <class Result, class Run>
  Result result_of(Run run) {
    Result result{};
    Array place(CUDA_C_64F, 1);
    OK(run(on_device ? place.at<Result>() : &result));
    if (on_device) OK(cudaMemcpy(&result, place.at(), sizeof result, cudaMemcpyDeviceToHost));
    return result;
  }

  static void expect_near(T found, Number wanted, const char* what) {
    const R* parts = reinterpret_cast<const R*>(&found);
    expect(std::abs(Number(parts[0], is_complex(F::type) ? parts[1] : 0) - wanted) <=
               tolerance_of(kReal) * (1 + std::abs(wanted)),
           what);
  }

  void updates() {
    const int n = between(1, 3000);
    Strided x(F::type, n, any_step()), y(F::type, n, any_step());
    const Factor c(kReal, 0.5);
    OK(F::axpy(blas(), n, alpha.at<T>(on_device), data(x.array), x.step, data(y.array), y.step));
    OK(F::swap(blas(), n, data(x.array), x.step, data(y.array), y.step));
    OK(F::scal(blas(), n, beta.at<T>(on_device), data(x.array), std::abs(x.step)));
    OK(F::rot(blas(), n, data(x.array), x.step, data(y.array), y.step, c.at<R>(on_device),
              alpha.at<T>(on_device)));
    for (int i = 0; i < n; ++i) {
      const Number first = beta.value * (alpha.value * x[i] + y[i]), second = x[i];
      x[i] = c.value * first + alpha.value * second;
      y[i] = c.value * second - std::conj(alpha.value) * first;
    }
    x.array.check("x");
    y.array.check("y");
    OK(F::copy(blas(), n, data(x.array), x.step, data(y.array), y.step));
    for (int i = 0; i < n; ++i) y[i] = x[i];
    y.array.check("the copy");
  }

  void reductions() {
    const int n = one_of({between(1, 100), between(4000, 20000)});
    Strided x(F::type, n, between(1, 2)), y(F::type, n, any_step());
    const auto size = [&](int i) { return std::abs(x[i].real()) + std::abs(x[i].imag()); };
    Number plain = 0, conjugated = 0;
    double sizes = 0, squares = 0;
    int largest = 0, smallest = 0;
    for (int i = 0; i < n; ++i) {
      plain += x[i] * y[i], conjugated += std::conj(x[i]) * y[i], sizes += size(i),
          squares += std::norm(x[i]);
      largest = size(i) > size(largest) ? i : largest,
      smallest = size(i) < size(smallest) ? i : smallest;
    }
    expect_near(result_of<T>([&](T* out) {
                  return F::dot(blas(), n, data(x.array), x.step, data(y.array), y.step, out);
                }),
                plain, "dot");
    expect_near(result_of<T>([&](T* out) {
                  return F::dotc(blas(), n, data(x.array), x.step, data(y.array), y.step, out);
                }),
                conjugated, "dotc");
    expect(result_of<R>([&](R* out) { return F::asum(blas(), n, data(x.array), x.step, out); }) ==
               sizes,
           "asum");
    expect(result_of<int>([&](int* out) {
             return F::amax(blas(), n, data(x.array), x.step, out);
           }) == largest + 1,
           "iamax");
    expect(result_of<int64_t>([&](int64_t* out) {
             return F::amin(blas(), n, data(x.array), x.step, out);
           }) == smallest + 1,
           "iamin");
    // The squares of these would overflow or vanish.
    const double scale = std::ldexp(1, one_of({0, 1, -1}) * (sizeof(R) == 4 ? 80 : 700));
    for (Number& value : x.array.values) value *= scale;
    x.array.upload();
    const double norm =
        result_of<R>([&](R* out) { return F::nrm2(blas(), n, data(x.array), x.step, out); });
    expect(std::abs(norm / scale - std::sqrt(squares)) <= tolerance_of(kReal) * std::sqrt(squares),
           "nrm2");
  }

  void rotation() {
    Array a(F::type, 1), b(F::type, 1), c(kReal, 1), s(F::type, 1);
    OK(cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_DEVICE));
    OK(F::rotg(blas(), data(a), data(b), c.at<R>(), data(s)));
    const Number cosine = c.download()[0], sine = s.download()[0];
    expect(std::abs(cosine * b[0] - std::conj(sine) * a[0]) < 1e-5 &&
               std::abs(std::norm(cosine) + std::norm(sine) - 1) < 1e-5,
           "rotg");
    a[0] = cosine * a[0] + sine * b[0];
    a.check("r");
  }

  void matrices_and_vectors() {
    const int m = between(1, 300), n = between(1, 300);
    Matrices a(F::type, m, n, 1, any_operation(F::type), between(0, 1)),
        c(F::type, m, n, 1, CUBLAS_OP_N, false);
    Strided x(F::type, n, any_step()), y(F::type, m, any_step());
    OK(F::ger(blas(), m, n, alpha.at<T>(on_device), data(y.array), y.step, data(x.array), x.step,
              data(c.array), c.lead));
    OK(F::geam(blas(), a.operation, CUBLAS_OP_N, m, n, beta.at<T>(on_device), data(a.array), a.lead,
               alpha.at<T>(on_device), data(c.array), c.lead, data(c.array), c.lead));
    OK(F::gemv(blas(), a.operation, a.stored_rows, a.stored_columns, alpha.at<T>(on_device),
               data(a.array), a.lead, 0, data(x.array), x.step, 0, beta.at<T>(on_device),
               data(y.array), y.step, 0, 1));
    for (int i = 0; i < m; ++i) {
      Number sum = 0;
      for (int j = 0; j < n; ++j) {
        c.stored(0, i, j) = beta.value * a(0, i, j) +
                            alpha.value * (c(0, i, j) + alpha.value * y[i] * std::conj(x[j]));
        sum += a(0, i, j) * x[j];
      }
      y[i] = alpha.value * sum + beta.value * y[i];
    }
    c.array.check("ger and geam");
    y.array.check("gemv");
  }

  void triangles() {
    const auto side = cublasSideMode_t(between(0, 1));
    const auto fill = cublasFillMode_t(between(0, 1));
    const auto diagonal = cublasDiagType_t(between(0, 1));
    const bool is_left = side == CUBLAS_SIDE_LEFT;
    const int m = between(1, 80), n = one_of({1, between(2, 80)}), batches = between(1, 2),
              order = is_left ? m : n;
    Matrices a(F::type, order, order, batches, any_operation(F::type), false),
        b(F::type, m, n, batches, CUBLAS_OP_N, false);
    // What must not be read holds NaNs on the GPU.
    const auto rewrite = [&](bool is_for_gpu) {
      for (int e = 0; e < batches * order * order; ++e) {
        const int i = e % order, j = e / order % order;
        Number& value = a.stored(e / order / order, i, j);
        if (i == j ? diagonal == CUBLAS_DIAG_UNIT : (i < j) == (fill == CUBLAS_FILL_MODE_LOWER)) {
          value = is_for_gpu ? NAN : i == j;
        } else if (is_for_gpu) {
          value = i == j ? value + 3.0 : value / 16.0;
        }
      }
    };
    rewrite(true);
    a.array.upload();
    rewrite(false);
    const bool is_vector = is_left && n == 1 && batches == 1;
    if (is_vector) {
      OK(F::trsv(blas(), fill, a.operation, diagonal, m, data(a.array), a.lead, data(b.array), 1));
    } else if (batches == 1) {
      OK(F::trsm(blas(), side, fill, a.operation, diagonal, m, n, alpha.at<T>(on_device),
                 data(a.array), a.lead, data(b.array), b.lead));
    } else {
      OK(F::trsm_batched(blas(), side, fill, a.operation, diagonal, m, n, alpha.at<T>(on_device),
                         a.pointers<T>(), a.lead, b.pointers<T>(), b.lead, batches));
    }
    std::vector<Number> sides = std::exchange(b.array.values, b.array.download());
    double worst = 0;
    for (int e = 0; e < batches * m * n; ++e) {
      const int z = e / (m * n), i = e % m, j = e / m % n;
      const Number wanted = (is_vector ? 1 : alpha.value) * sides[z * b.stride + j * b.lead + i];
      const double error =
          std::abs((is_left ? dot(a, b, z, i, j, m) : dot(b, a, z, i, j, n)) - wanted);
      worst = error <= worst ? worst : std::isnan(error) ? INFINITY : error;
    }
    expect(worst < tolerance_of(kReal), "the solution");
  }

  void run(int which) {
    OK(cublasSetPointerMode(blas(), cublasPointerMode_t(on_device)));
    constexpr void (Tests::*kAll[])() = {&Tests::updates, &Tests::reductions,
                                         &Tests::matrices_and_vectors, &Tests::triangles,
                                         &Tests::rotation};
    (this->*kAll[which])();
  }
};

void modified_rotation() {
  double d1 = std::ldexp(between(1, 9), one_of({0, 30, -30})), d2 = between(1, 9),
         x = between(1, 9), parameters[5] = {};
  Array xs(CUDA_R_64F, 1), ys(CUDA_R_64F, 1);
  const double y = ys[0].real(), weight = d1 * x * x + d2 * y * y;
  xs[0] = x;
  xs.upload();
  OK(cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_HOST));
  OK(cublasDrotmg(blas(), &d1, &d2, &x, &y, parameters));
  OK(cublasDrotm(blas(), 1, xs.at<double>(), 1, ys.at<double>(), 1, parameters));
  expect(std::abs(d1 * x * x / weight - 1) < 1e-12, "the weighted norm");
  xs[0] = x, ys[0] = 0;
  xs.check("x");
  ys.check("y", 1e-9);
}

void one_case(int number) {
  describe("case %d", number);
  if (number % 4 == 0) Tests<float, float>().run(number % 5);
  if (number % 4 == 1) Tests<cuComplex, float>().run(number % 5);
  if (number % 4 == 2) Tests<double, double>().run(number % 5);
  if (number % 4 == 3) Tests<cuDoubleComplex, double>().run(number % 5);
  if (number % 5 == 4) modified_rotation();
}

int main(int argc, char** argv) { return run_cases(argc, argv, one_case); }
