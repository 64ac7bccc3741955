// A thread with a large stack, which std::thread cannot ask for.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace leapwise {

class Thread {
 public:
  // A search recurses once for each term that it includes, which can be thousands. This is the
  // usual size on Linux, where macOS gives 512 KB and Windows 1 MB. Unused pages cost no memory.
  static constexpr std::size_t least_stack = 8 << 20;

  // `work` must not throw. Throws std::system_error if no thread can be created.
  explicit Thread(std::function<void()> work);
  ~Thread();  // waits for the work to end

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace leapwise
