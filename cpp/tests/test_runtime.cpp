// Threads, stopping and failures.
#include <cstdint>
#include <latch>
#include <stdexcept>

#include "runtime/budget.hpp"
#include "runtime/runtime.hpp"
#include "simd/buffer.hpp"
#include "tests/check.hpp"

#ifdef __GLIBC__
#include <pthread.h>
#endif

using namespace leapwise;

namespace {

void test_nested_work_runs_once_each() {
  Runtime runtime(3);
  std::atomic<int> total{0};
  runtime.parallel(3, [&](int i) {
    Runtime part(runtime, 2);
    part.parallel(2, [&](int j) { total += 1 << (2 * i + j); });
  });
  CHECK(total == 63);
}

void test_the_caller_polls_and_stops_its_parts() {
  const std::thread::id caller = std::this_thread::get_id();
  Runtime runtime(2, default_target(), [&](const Runtime&) {
    CHECK(std::this_thread::get_id() == caller);
    return true;
  });
  runtime.parallel(2, [&](int) {
    for (Runtime part(runtime, 1); !part.stopped();) std::this_thread::yield();
  });
  CHECK(runtime.stopped());
}

void test_a_failure_reaches_the_caller() {
  Runtime runtime(2);
  bool caught = false;
  try {
    runtime.parallel(2, [](int i) {
      if (i == 1) throw std::bad_alloc();
    });
  } catch (const std::bad_alloc&) {
    caught = true;
  }
  CHECK(caught && runtime.stopped());
}

// Each call waits for the other, which is allowed only because two threads can be had here.
void test_calls_run_side_by_side() {
  Runtime runtime(2);
  std::latch both(runtime.threads);
  runtime.parallel(2, [&](int) { both.arrive_and_wait(); });
  CHECK(runtime.threads == 2 && both.try_wait());
}

// Windows keeps threads between calls, and ends those beyond one for each core.
void test_teams_of_any_size_follow_each_other() {
  const int most = 2 * int(std::thread::hardware_concurrency()) + 3;
  for (int count : {2, most, 2, 3, most, most, 2}) {
    std::atomic<int> total{0};
    Runtime(count).parallel(count, [&](int i) { total += i + 1; });
    CHECK(total == count * (count + 1) / 2);
  }
}

// Windows keeps large blocks between calls, and frees the oldest when they add up to too much.
void test_buffers_of_any_size_follow_each_other() {
  Runtime(2).parallel(2, [](int thread) {
    for (int kilobytes : {1, 300, 300, 5'000, 12'000, 300, 40'000, 12'000}) {
      const Buffer<char> first(kilobytes << 10, char(thread)), second(first.size(), 2);
      CHECK(first.back() == thread && second.back() == 2);
      CHECK(reinterpret_cast<std::uintptr_t>(first.data()) % 64 == 0);
    }
  });
}

// Each level writes to a page of its own.
int pages_of_stack(int count) {
  volatile char page[4096] = {1};
  const int below = count > 1 ? pages_of_stack(count - 1) : 0;
  return below + page[0];
}

void test_threads_have_room_for_deep_recursion() {
  Runtime(2).parallel(2, [](int) { CHECK(pages_of_stack(1000) == 1000); });
}

#ifdef __GLIBC__
template <class Test>
void with_default_stack(std::size_t bytes, Test test) {
  pthread_attr_t usual, changed;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&changed);
  pthread_attr_setstacksize(&changed, bytes);
  pthread_setattr_default_np(&changed);
  test();
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&changed);
}

void test_work_is_done_where_no_thread_can_be_created() {
  const std::thread::id caller = std::this_thread::get_id();
  int total = 0;
  Runtime(3).parallel(3, [&](int i) {
    CHECK(std::this_thread::get_id() == caller);
    total += 1 << i;
  });
  CHECK(total == 7);
}
#endif

void test_parts_share_what_is_left_of_a_budget() {
  const Budget budget{.time_limit = 100, .patience = 60};
  CHECK(budget.share(20, 4).time_limit == 40);
  CHECK(budget.share(20, 4, 30).time_limit == 50);
  CHECK(budget.share(90, 4, 30).time_limit == 100);
  CHECK(budget.share(120, 4, 30).seconds_left(120) == 0);
  CHECK(budget.share(20, 4).counted_from(20).time_limit == 20);
  CHECK(budget.share_patience(4).patience == 15);
  CHECK(budget.share_patience(60, 5).patience == 5);
  CHECK(!Budget{}.share(20, 4).is_limited());
}

void test_only_clearly_large_work_is_refused() {
  const Budget budget{.patience = 60};
  CHECK(!budget.is_too_large(61) && budget.is_too_large(600));
  CHECK(!budget.is_too_slow(1, 600) && budget.is_too_slow(Budget::trial, 600));
  CHECK(!Budget{}.is_too_large(1e300));
}

}  // namespace

int main() {
  test_parts_share_what_is_left_of_a_budget();
  test_only_clearly_large_work_is_refused();
#ifdef __GLIBC__
  with_default_stack(std::size_t(1) << 60, test_work_is_done_where_no_thread_can_be_created);
  with_default_stack(512 << 10, test_threads_have_room_for_deep_recursion);  // as on macOS
#endif
  test_threads_have_room_for_deep_recursion();
  test_calls_run_side_by_side();
  test_teams_of_any_size_follow_each_other();
  test_buffers_of_any_size_follow_each_other();
  test_nested_work_runs_once_each();
  test_the_caller_polls_and_stops_its_parts();
  test_a_failure_reaches_the_caller();
}
