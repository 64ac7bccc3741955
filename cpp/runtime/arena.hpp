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
    std::size_t bytes;
    void operator()(std::byte* memory) const { free_block(memory, bytes); }
  };
  using Chunk = std::unique_ptr<std::byte, Free>;
  static std::size_t size_of(const Chunk& chunk) { return chunk ? chunk.get_deleter().bytes : 0; }

  [[gnu::noinline]] void next_chunk(std::size_t bytes) {
    if (top_.chunk == chunks_.size()) chunks_.emplace_back();
    Chunk& chunk = chunks_[top_.chunk];
    if (size_of(chunk) < bytes) {
      chunk.reset();
      bytes = std::max(bytes, std::size_t(96 << 10) << std::min<std::size_t>(top_.chunk, 6));
      chunk = Chunk(static_cast<std::byte*>(allocate_block(bytes)), Free{bytes});
    }
    top_ = {top_.chunk + 1, chunk.get(), chunk.get() + size_of(chunk)};
  }

  std::vector<Chunk> chunks_;
  Mark top_;
};

}  // namespace leapwise
