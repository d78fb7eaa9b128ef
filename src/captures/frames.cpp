#include "captures/frames.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "base/error.h"
#include "base/types.h"

namespace warpsim::captures {
namespace {

// The largest that is written is a module's PTX.
constexpr u64 kLargestFrame = kGiB;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0)
    fail(Status::kBadSetting, "is damaged: {}", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

void append_frame(std::string& file, std::string_view contents) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t start = file.size();
  file.resize(start + ZSTD_compressBound(contents.size()));
  file.resize(start + checked(ZSTD_compress2(context.get(), &file[start], file.size() - start,
                                             contents.data(), contents.size())));
}

std::string take_frame(std::string_view& file) {
  const std::size_t stored = ZSTD_findFrameCompressedSize(file.data(), file.size());
  if (ZSTD_getErrorCode(stored) == ZSTD_error_srcSize_wrong)
    fail(Status::kBadSetting, "is cut short");
  const std::string_view frame = file.substr(0, checked(stored));
  const u64 size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestFrame) fail(Status::kBadSetting, "is damaged: a frame's size is wrong");
  std::string contents(size, '\0');
  checked(ZSTD_decompress(contents.data(), size, frame.data(), frame.size()));
  file.remove_prefix(stored);
  return contents;
}

}  // namespace warpsim::captures
