#include "runtime/thread.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#if defined(_WIN32)
#include <process.h>
#include <windows.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>
#else
#include <pthread.h>
#endif

namespace leapwise {

#if defined(_WIN32)

namespace {

// A thread of the system, which runs one piece of work after another.
class Worker {
 public:
  Worker()
      : handle_(
            reinterpret_cast<HANDLE>(_beginthreadex(nullptr, Thread::least_stack, &serve, this,
                                                    STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr))) {
    if (!handle_) throw std::system_error(errno, std::generic_category());
  }

  ~Worker() {
    start({});
    WaitForSingleObject(handle_, INFINITE);
    CloseHandle(handle_);
  }

  // Empty work ends the thread.
  void start(std::function<void()> work) {
    work_ = std::move(work);
    set_busy(true);
  }
  void finish() { wait_until_busy_is(false); }

 private:
  static unsigned serve(void* address) noexcept {
    for (Worker& self = *static_cast<Worker*>(address);; self.set_busy(false)) {
      self.wait_until_busy_is(true);
      if (!self.work_) return 0;
      std::exchange(self.work_, nullptr)();
    }
  }

  void set_busy(bool busy) {
    const std::lock_guard lock(mutex_);
    busy_ = busy;
    changed_.notify_one();
  }
  void wait_until_busy_is(bool wanted) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return busy_ == wanted; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool busy_ = false;
  std::function<void()> work_;
  const HANDLE handle_;  // last, since the thread uses the rest at once
};

// Starting and ending a thread can take as long as a small search, so one for each core is kept.
// That would not be safe on a system with fork, whose child has no such threads.
class IdleWorkers {
 public:
  IdleWorkers() {
    workers_.reserve(std::thread::hardware_concurrency());
    // The threads wait in this library's code, so it must never be unloaded.
    static const wchar_t within = 0;
    HMODULE library;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &within, &library);
  }

  std::unique_ptr<Worker> take() {
    if (const std::lock_guard lock(mutex_); !workers_.empty()) {
      std::unique_ptr<Worker> worker = std::move(workers_.back());
      workers_.pop_back();
      return worker;
    }
    return std::make_unique<Worker>();
  }

  // Leaves the worker with the caller if there is no room.
  void keep(std::unique_ptr<Worker>& worker) {
    const std::lock_guard lock(mutex_);
    if (workers_.size() < workers_.capacity()) workers_.push_back(std::move(worker));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

// It is never destroyed: by then Windows may have ended the threads, with their locks held.
IdleWorkers& idle_workers() {
  static IdleWorkers& workers = *new IdleWorkers;
  return workers;
}

}  // namespace

struct Thread::State {
  std::unique_ptr<Worker> worker = idle_workers().take();
};

Thread::Thread(std::function<void()> work) : state_(new State) {
  state_->worker->start(std::move(work));
}

Thread::~Thread() {
  state_->worker->finish();
  idle_workers().keep(state_->worker);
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
