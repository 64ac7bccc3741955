// The tuned constants of the least-squares tree. Those of speed can make a search slower but never
// wrong. Those of safety keep the bounds true in floating point.
#pragma once

#include <cstdint>
#include <limits>

namespace leapwise::tuning {

// Safety. Larger margins loosen the bounds; the tests against brute force show that these suffice.

// The diagonals of S and H move by this many units in the last place, plus one for each column.
inline constexpr int shift_units = 32;
// A pivot has lost its digits below this many shifts. More means more rebuilding.
inline constexpr double shifts_in_pivot = 256;
// The RSS of F has lost its digits below this many shifts of what it was at the last rebuilding.
inline constexpr double shifts_in_rss = 1e5;
// How far a Householder factorisation moves a column of length 1.
inline constexpr double factor_rounding = 8 * std::numeric_limits<double>::epsilon();
// The share by which cutoffs may always be stretched, in exchange for a lower absolute margin.
inline constexpr double least_stretch = 1e-6;
// Where a term brings in a column with a shorter residual, R decides whether it adds to the rank.
inline constexpr double short_residual = 1e-6;
// The relative error allowed for in the dual bound's single precision, for each column.
inline constexpr float float_margin = 1e-6f;
// Dropping a column whose part in a dependency is so small moves H by more than the margin of D.
inline constexpr double least_part_for_dual = 1e-5;
// F spans its candidates, as far as the response goes, if they lower its RSS by only this share.
inline constexpr double no_gain = 1e-13;

// Memory against speed.

// S is stored up to this width (half a gigabyte), and beyond it computed a row at a time.
inline constexpr int widest_stored = 8192;
// One scan of the pairs needs each row once, so with no more to do S is stored only up to this.
inline constexpr int widest_stored_for_pairs = 512;
// H costs width³ to build, and is used up to this width.
inline constexpr int widest_inverse = 1024;
// H bounds little where the dependencies are more than this many, and this share of the candidates.
inline constexpr int most_dependencies = 24;
inline constexpr double most_dependent_share = 0.25;
// H is built late, once exclusions have removed the dependencies, only for more columns to add.
inline constexpr int least_room_for_late_inverse = 4;

// Lazy updates. Applying them costs a pass over a matrix; leaving them costs every row read later.

inline constexpr int least_pending_slots = 12;
inline constexpr int columns_per_pending_slot = 4;
inline constexpr int most_pending_at_branch = 8;
// From so many candidates on, a parent of pair scans applies even one update for its children.
inline constexpr int many_pair_candidates = 24;
// Candidates are packed once they fill less than this share of the width, less so many lanes.
inline constexpr double packing_share = 0.8, packing_lanes = 8;

// The dual bound.

// With fewer candidates, a first D costs more than the whole subtree does.
inline constexpr int least_dual_candidates = 24;
// D grows slack as columns leave. Counted in nodes for each candidate since it was last tightened:
// when to tighten it, when to do that thoroughly, and when to treat v as worthless too.
inline constexpr int stale_age = 2, very_stale_age = 6, cold_age = 300;
// Sweeps over D: for a first one, a very stale one and a stale one. Each costs m³.
inline constexpr int first_sweeps = 4, thorough_sweeps = 3, light_sweeps = 1;
// Steps on v and t: from cold, before D is tightened anyway, and otherwise. Each costs m².
inline constexpr int cold_steps = 4, interim_steps = 1, usual_steps = 2;
// The weight of the barrier that keeps M positive definite. Less gives a smaller D sooner, but
// lets the first columns of a sweep take all the room.
inline constexpr float barrier_weight = 0.17f;
// A sweep leaves M at most this share of each entry of D, and a first D starts this far inside.
inline constexpr float most_room = 0.9f, starting_room = 0.05f;
// The importance of a column far from the level t, beside the 1 of one at it.
inline constexpr float least_importance = 0.1f;
// The search for t: its most iterations, the error in columns at which it stops, and how far one
// iteration may change the inverse of its root.
inline constexpr int level_iterations = 12;
inline constexpr float level_tolerance = 1.5f, most_level_fall = 0.4f, most_level_rise = 0.6f;
// All entries of v move at once, and so overshoot unless their steps are divided by this.
inline constexpr float damping = 1.4f;

// Trials of the dual bound: see dual_trials.hpp.

// The share of the work that trials may take while the verdict is in doubt, and once it is clear.
inline constexpr double doubtful_trial_share = 0.12, clear_trial_share = 0.04;
inline constexpr double trial_allowance = 3e5;  // of work, so that short searches get a trial too
// A subtree is too small to tell anything below this work, or this share of the work so far.
inline constexpr std::int64_t least_trial_work = 60'000;
inline constexpr double least_trial_share = 0.005;
// A trial is cut off at this multiple of the work that the subtree took.
inline constexpr double trial_limit = 1.5;
// The dual bound gains with the size of a subtree, so on a small one it may be this much slower.
inline constexpr double dual_handicap = 1.3;
// The running verdict: its start, the weight and the limit of a new trial, and when it is clear.
inline constexpr double first_advantage = 0.15, trial_weight = 0.4, most_advantage = 0.5;
inline constexpr double clear_advantage = 0.1;

// Branching and estimates.

// A term's score is multiplied by its width to this power. The bounds count columns, and are weak
// while they may keep part of a term, so wide terms go first unless their scores are very low.
inline constexpr int width_power = 6;
// Bounds cut most of the models without a term, which adds this to the share of the work with it.
inline constexpr double odds_from_bounds = 0.12;
// A batch of leads, followed before the rest are screened again, is one in so many.
inline constexpr int leads_per_batch = 16;

}  // namespace leapwise::tuning
