// Letting go of the GIL and taking it back, in a way that survives the interpreter's exit.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace leapwise::bindings {

// Python before 3.14 ends a daemon thread that wants the GIL during its exit by unwinding the
// thread's stack, which aborts the process at the first destructor. The thread sleeps here instead,
// as it does in later versions. `call` must throw nothing itself. Inlined into a destructor, this
// function could lose its cleanup.
template <class Call>
[[gnu::noinline]] void or_sleep_at_exit(Call call) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  call();
  guard.returned = true;
}

// Use this, never pybind11's gil_scoped_release or gil_scoped_acquire.
class WithoutGil {
 public:
  WithoutGil() { state_ = PyEval_SaveThread(); }
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_sleep_at_exit([] { PyEval_RestoreThread(std::exchange(state_, nullptr)); });
  }

  // Runs `call` with the GIL, on a thread that came from Python. It must keep to Python's C API,
  // since the destructor of a pybind11 object could run without the GIL.
  template <class Call>
  static void call_python(Call call) {
    or_sleep_at_exit([&] {
      PyThreadState* const released = std::exchange(state_, nullptr);
      if (released) PyEval_RestoreThread(released);
      call();
      if (released) state_ = PyEval_SaveThread();
    });
  }

 private:
  static inline thread_local PyThreadState* state_ = nullptr;  // null while the GIL is held
};

// The result of `work`, which must not touch Python.
template <class Work>
auto without_gil(Work work) {
  const WithoutGil released;
  return work();
}

// For a bound function whose arguments and result are all C++ values.
using Released = pybind11::call_guard<WithoutGil>;

}  // namespace leapwise::bindings
