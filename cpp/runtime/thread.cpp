#include "runtime/thread.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#if defined(_WIN32)
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>
#endif

namespace leapwise {

#if defined(_WIN32)

struct Thread::State {
  std::function<void()> work;
  HANDLE handle = nullptr;

  static unsigned run(void* state) noexcept {
    static_cast<State*>(state)->work();
    return 0;
  }
};

Thread::Thread(std::function<void()> work) : state_(new State{std::move(work)}) {
  state_->handle = reinterpret_cast<HANDLE>(_beginthreadex(
      nullptr, least_stack, &State::run, state_.get(), STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (!state_->handle) throw std::system_error(errno, std::generic_category());
}

Thread::~Thread() {
  WaitForSingleObject(state_->handle, INFINITE);
  CloseHandle(state_->handle);
}

#else

struct Thread::State {
  std::function<void()> work;
  pthread_t handle{};

  static void* run(void* state) noexcept {
    static_cast<State*>(state)->work();
    return nullptr;
  }
};

Thread::Thread(std::function<void()> work) : state_(new State{std::move(work)}) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t usual = 0;
  pthread_attr_getstacksize(&attributes, &usual);
  if (usual < least_stack) pthread_attr_setstacksize(&attributes, least_stack);
  const int error = pthread_create(&state_->handle, &attributes, &State::run, state_.get());
  pthread_attr_destroy(&attributes);
  if (error) throw std::system_error(error, std::generic_category());
}

Thread::~Thread() { pthread_join(state_->handle, nullptr); }

#endif

}  // namespace leapwise
