// The assertion of the C++ tests. Each test file is a program that ctest runs.
//
// A failed CHECK(a < b) prints both values, and the Notes in scope, such as the seed and the round.
#pragma once

#include <cstdlib>
#include <iostream>
#include <ranges>
#include <sstream>
#include <string>
#include <vector>

#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"

namespace check {

template <class T>
std::string text_of(const T& value) {
  std::ostringstream out;
  out.precision(17);
  if constexpr (requires { out << value; }) {
    out << value;
  } else if constexpr (std::ranges::range<T>) {
    out << "{ ";
    for (const auto& each : value) out << text_of(each) << ' ';
    out << '}';
  } else {
    out << '?';
  }
  return out.str();
}

// The sanitizers look for faults of memory, and run slowly. So under them the tests leave the
// costliest comparisons with an oracle to the ordinary build.
inline const bool is_brief = std::getenv("LEAPWISE_BRIEF_TESTS");

inline thread_local std::vector<std::string> notes;

struct Verdict {
  bool holds;
  std::string values;
  explicit operator bool() const { return holds; }
};

// CHECK(a == b) becomes (Capture() <= a) == b, which keeps both sides.
template <class A>
struct Left {
  const A& a;
  explicit operator bool() const { return bool(a); }
#define CHECK_COMPARISON(sign)                                            \
  template <class B>                                                      \
  Verdict operator sign(const B& b) const {                               \
    const bool holds = a sign b;                                          \
    return {holds, holds ? "" : text_of(a) + " " #sign " " + text_of(b)}; \
  }
  CHECK_COMPARISON(==)
  CHECK_COMPARISON(!=)
  CHECK_COMPARISON(<)
  CHECK_COMPARISON(<=)
  CHECK_COMPARISON(>)
  CHECK_COMPARISON(>=)
#undef CHECK_COMPARISON
};

struct Capture {
  template <class A>
  Left<A> operator<=(const A& a) const {
    return {a};
  }
};

template <class Outcome>
void require(const Outcome& outcome, const char* file, int line, const char* condition) {
  if (outcome) return;
  std::cerr << file << ':' << line << ": failed: " << condition << '\n';
  if constexpr (requires { outcome.values; }) std::cerr << "  with " << outcome.values << '\n';
  for (const std::string& note : notes) std::cerr << "  " << note << '\n';
  std::exit(1);
}

}  // namespace check

#define CHECK(...) check::require(check::Capture() <= __VA_ARGS__, __FILE__, __LINE__, #__VA_ARGS__)

// Is printed by any CHECK that fails while it lives.
struct Note {
  template <class T>
  Note(const char* name, const T& value) {
    check::notes.push_back(std::string(name).append(" ").append(check::text_of(value)));
  }
  Note(const Note&) = delete;
  ~Note() { check::notes.pop_back(); }
};
