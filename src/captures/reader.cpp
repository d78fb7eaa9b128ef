#include "captures/reader.h"

#include <set>

#include "captures/frames.h"
#include "exec/memory/footprint.h"

namespace warpsim::captures {
namespace {

// Calls `read(contents)`, and puts the file's name before what is wrong with it.
template <class Read>
auto reading(const std::filesystem::path& file, Read read) {
  const std::string contents = contents_of(file);
  try {
    return read(std::string_view(contents));
  } catch (const Error& error) {
    fail(Status::kBadSetting, "the capture's {} {}", file.string(), error.what());
  }
}

}  // namespace

Reader::Reader(std::filesystem::path folder)
    : folder_(std::move(folder)), index_(Index::read(folder_)) {
  if (index_.launches == 0 || index_.gpus.empty())
    fail(Status::kBadSetting, "the capture {} holds no launch", folder_.string());
  for (u32 gpu = 0; gpu < index_.gpus.size(); ++gpu) {
    reading(folder_ / gpu_file(gpu), [&](std::string_view text) {
      if (checksum_of(text) != index_.gpus[gpu])
        fail(Status::kBadSetting,
             "is cut short, damaged or changed; --gpu and --set choose another GPU");
    });
  }
}

std::vector<std::string> Reader::gpu_files() const {
  std::vector<std::string> files;
  while (files.size() < index_.gpus.size())
    files.push_back(std::filesystem::absolute(folder_ / gpu_file(files.size())));
  return files;
}

std::vector<SavedLaunch> Reader::launches() const {
  std::vector<SavedLaunch> all;
  std::set<std::string> codes;
  u64 bytes = 0;
  while (all.size() < index_.launches) {
    all.push_back(read(
        all.size(), [](u64, std::string_view) {}, bytes));
    if (codes.insert(all.back().code).second) std::ignore = ptx(all.back().code);
  }
  if (bytes != index_.bytes) {
    fail(Status::kBadSetting,
         "the capture {} is damaged: its launches have {} bytes, and its index says {}",
         folder_.string(), bytes, index_.bytes);
  }
  return all;
}

void Reader::read_memory(u64 number, const TakeChunk& take) const {
  u64 bytes = 0;
  read(number, take, bytes);
}

SavedLaunch Reader::read(u64 number, const TakeChunk& take, u64& bytes) const {
  constexpr std::size_t kChunkBytes = exec::Footprint::kChunkBytes;
  return reading(folder_ / launch_file(number), [&](std::string_view file) {
    bytes += file.size();
    SavedLaunch saved = SavedLaunch::decoded(take_frame(file));
    std::string frame;
    std::string_view rest;
    for (const u64 address : saved.chunks) {
      if (rest.empty()) rest = frame = take_frame(file);
      if (rest.size() < kChunkBytes)
        fail(Status::kBadSetting, "is damaged: some memory is missing");
      take(address, rest.substr(0, kChunkBytes));
      rest.remove_prefix(kChunkBytes);
    }
    if (!rest.empty() || !file.empty())
      fail(Status::kBadSetting, "is damaged: it goes on past its end");
    return saved;
  });
}

std::string Reader::ptx(const std::string& code) const {
  return reading(folder_ / code_file(code), [&code](std::string_view file) {
    std::string text = take_frame(file);
    if (checksum_of(text) != code || !file.empty())
      fail(Status::kBadSetting, "is damaged: it holds other PTX than its name says");
    return text;
  });
}

}  // namespace warpsim::captures
