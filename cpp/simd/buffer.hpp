// Arrays aligned for the widest vector.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace leapwise {

inline constexpr std::align_val_t block_alignment{64};

// A block is freed with the size that it was allocated with.
#if defined(_WIN32)
void* allocate_block(std::size_t bytes);
void free_block(void* block, std::size_t bytes);
#else
inline void* allocate_block(std::size_t bytes) { return ::operator new(bytes, block_alignment); }
inline void free_block(void* block, std::size_t) { ::operator delete(block, block_alignment); }
#endif

template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>&) {}
  T* allocate(std::size_t n) { return static_cast<T*>(allocate_block(n * sizeof(T))); }
  void deallocate(T* p, std::size_t n) { free_block(p, n * sizeof(T)); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

// n rounded up to whole vectors of doubles on every target.
constexpr int padded(int n) { return (n + 7) & ~7; }

}  // namespace leapwise
