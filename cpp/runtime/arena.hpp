// A stack of aligned, uninitialised memory for the nodes on one thread's path.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "simd/buffer.hpp"

namespace leapwise {

class Arena {
 public:
  struct Mark {
    std::size_t chunk = 0;
    std::byte *next = nullptr, *end = nullptr;
  };

  template <class T = double>
  T* take(std::size_t count) {
    const std::size_t bytes = (count * sizeof(T) + 63) & ~std::size_t(63);
    if (bytes > std::size_t(top_.end - top_.next)) next_chunk(bytes);
    top_.next += bytes;
    return reinterpret_cast<T*>(top_.next - bytes);
  }
  Mark mark() const { return top_; }
  void release(Mark mark) { top_ = mark; }

 private:
  struct Free {
    void operator()(std::byte* memory) const {
      AlignedAllocator<std::byte>().deallocate(memory, 0);
    }
  };
  struct Chunk {
    std::unique_ptr<std::byte, Free> memory;
    std::size_t bytes = 0;
  };

  [[gnu::noinline]] void next_chunk(std::size_t bytes) {
    if (top_.chunk == chunks_.size()) chunks_.emplace_back();
    Chunk& chunk = chunks_[top_.chunk];
    if (chunk.bytes < bytes) {
      chunk = {};
      bytes = std::max(bytes, std::size_t(96 << 10) << std::min<std::size_t>(top_.chunk, 6));
      chunk = {{AlignedAllocator<std::byte>().allocate(bytes), Free()}, bytes};
    }
    top_ = {top_.chunk + 1, chunk.memory.get(), chunk.memory.get() + chunk.bytes};
  }

  std::vector<Chunk> chunks_;
  Mark top_;
};

}  // namespace leapwise
