// Threads, stopping and failures.
#include <stdexcept>

#include "runtime/runtime.hpp"
#include "tests/check.hpp"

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

}  // namespace

int main() {
  test_nested_work_runs_once_each();
  test_the_caller_polls_and_stops_its_parts();
  test_a_failure_reaches_the_caller();
}
