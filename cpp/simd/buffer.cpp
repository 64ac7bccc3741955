#include "simd/buffer.hpp"

#if defined(_WIN32)

#include <algorithm>
#include <mutex>

namespace leapwise {
namespace {

// Windows hands a large block back to the system as soon as it is freed, and the next search then
// waits for each page again. So the last few are kept, as the C library does on Linux.
class SpareBlocks {
 public:
  static constexpr std::size_t least_bytes = 64 << 10, most_bytes = 32 << 20;
  static bool keeps(std::size_t bytes) { return least_bytes <= bytes && bytes <= most_bytes; }

  SpareBlocks() { spares_.reserve(most_bytes / least_bytes); }

  // Null if there is no block of this size.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(spares_, bytes, &Spare::bytes);
    return found == spares_.end() ? nullptr : remove(found);
  }

  void keep(void* block, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    while (total_ + bytes > most_bytes) ::operator delete(remove(spares_.begin()), block_alignment);
    spares_.push_back({block, bytes});
    total_ += bytes;
  }

 private:
  struct Spare {
    void* block;
    std::size_t bytes;
  };

  void* remove(std::vector<Spare>::iterator spare) {
    void* block = spare->block;
    total_ -= spare->bytes;
    spares_.erase(spare);
    return block;
  }

  std::mutex mutex_;
  std::vector<Spare> spares_;  // the oldest first
  std::size_t total_ = 0;
};

// It is never destroyed, since other static objects may hold blocks until the process ends.
SpareBlocks& spare_blocks() {
  static SpareBlocks& blocks = *new SpareBlocks;
  return blocks;
}

}  // namespace

void* allocate_block(std::size_t bytes) {
  void* spare = SpareBlocks::keeps(bytes) ? spare_blocks().take(bytes) : nullptr;
  return spare ? spare : ::operator new(bytes, block_alignment);
}

void free_block(void* block, std::size_t bytes) {
  if (SpareBlocks::keeps(bytes)) return spare_blocks().keep(block, bytes);
  ::operator delete(block, block_alignment);
}

}  // namespace leapwise

#endif
