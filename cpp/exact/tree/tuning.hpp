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
// What a column's D adds to the others of its dependency is raised so much, for the shift of H.
inline constexpr double widening_margin = 1.01;
// Taking so small a part out of a dependency leaves its scale as it was.
inline constexpr double slight_part = 1e-12;
// F spans its candidates, as far as the response goes, if they lower its RSS by only this share.
inline constexpr double no_gain = 1e-13;

// The diagonal of the triples' T is lowered by this many units in the last place.
inline constexpr int triple_units = 20;
// A candidate is screened out only if its weight is below the least by this share.
inline constexpr double weight_margin = 1e-9;

// The relative error allowed for in the dual bound by term. A column takes part in it only if its
// pivot within its term is so many times the floor below which H has lost its digits.
inline constexpr double term_margin = 1e-6, floors_in_basis_pivot = 1e4;
// The relative error allowed for in the screen of pairs of terms. It serves terms whose pivots are
// all above the second, where each leaves the other more than the third share of its squares.
inline constexpr double pair_margin = 1e-6, least_screened_pivot = 1e-5, least_screened_rest = 0.02;

// Memory against speed.

// Up to so many candidates, a piece starts with S stored, and with H if that can bound anything.
inline constexpr int widest_built = 128;
// Where the number of terms is limited, that figure counts terms, up to this many columns in all.
inline constexpr double widest_built_by_terms = 1500;
// The sets of columns that are remembered to span any one column.
inline constexpr int most_spanning_sets = 32;
// The bytes for the products of all the columns of wide data, which the threads share.
inline constexpr double shared_bytes = 4.5e8;
// The bytes for the matrices of the nodes of all threads, and the least that each thread gets. Tall
// data get more, since their triangle is as large as a matrix is.
inline constexpr double own_bytes = 3e8, least_wide_bytes = 2e7, least_tall_bytes = 1e9;
// What an entry takes, with its copies down a path: of a stored S, and of a node with H.
inline constexpr double bytes_per_stored_entry = 48, bytes_per_inverse_entry = 100;
// The rows of an unstored S that are kept: their share of a thread's bytes, and their number.
inline constexpr double kept_rows_share = 0.25;
inline constexpr int least_kept_rows = 24, most_kept_rows = 256;
// The candidates that pass through the factor at once when an unstored S is rebuilt.
inline constexpr int columns_per_load = 128;
// H bounds little where the dependencies are more than this many, and this share of the candidates.
inline constexpr int most_dependencies = 24;
inline constexpr double most_dependent_share = 0.5;
// H is built late, once exclusions have removed the dependencies, only for more columns to add.
inline constexpr int least_room_for_late_inverse = 4;

// Prices, in work. A node pays one once it has spent as much without: see wide_nodes.hpp.

// Filling fresh memory, and reading a matrix of more entries than the cache holds.
inline constexpr double work_per_new_entry = 3, work_per_uncached_entry = 2, cached_entries = 1e6;
// Building H and a first D, by the count of products that they take.
inline constexpr double products_per_inverse_work = 1.5;
// H must wait this many times as long where the bounds of wide nodes come near the cutoff.
inline constexpr double near_inverse_patience = 8;
// A wide node may spend this much for each position on packing before its subtree has cost
// anything. It leaves the root's products, which others share, only below this share of them.
inline constexpr double packing_advance = 100, unsharing_share = 0.5;
// Listing one neighbour, and how many times its price a node must have at stake to list them.
inline constexpr double work_per_neighbour = 300, listing_patience = 4;
// Bounds are not tried before a scan that is quicker than the first of these, and always before one
// that is slower than the second.
inline constexpr double least_scan_bounded = 20'000, most_scan_unbounded = 300'000;
// A node whose bounds come near the cutoff branches until it has spent this share of a scan's
// price.
inline constexpr double scan_patience = 1;
// The most turns that something which keeps failing sits out.
inline constexpr int longest_backoff = 127;

// Scans of pairs and triples.

// The triples that may pass a screen and be fitted: so many, and those that cost this part of it.
inline constexpr int least_triples_fitted = 3;
inline constexpr double work_per_fit_work = 8;
// Branching is quicker than a scan once a drop cost is this share of what a model may lose.
inline constexpr double telling_drop_share = 0.8;
// What a strong pair costs, besides its pass over the other columns.
inline constexpr double work_per_strong_pair = 6;
// Strong pairs are sought up to this width. Beyond it, writing T takes longer than they save.
inline constexpr int widest_with_strong_pairs = 1600;
// All of T stays in the cache up to the first width, and four panels of its rows up to the second.
inline constexpr int widest_cached_triples = 400, widest_tall_block = 2000;
// A batch of triples costs this many times what reading S for it does. More would read S less
// often, and pause less often too.
inline constexpr double scanning_per_reading = 10;
// A batch of pairs stops growing at this much work, for the same reason.
inline constexpr std::int64_t work_per_batch = 100'000'000;

// The perspective bound.

// The random probes and the steps of power iteration for a guess at D, and how many times the
// median an entry of H must be to get a smaller share.
inline constexpr int curvature_probes = 16, power_steps = 9;
inline constexpr double outstanding_ratio = 2.5;
// The share of the guess that is tried first, the share of that tried next, and the most tries.
inline constexpr double first_curvature_share = 0.82, curvature_retreat = 0.6;
inline constexpr int curvature_tries = 4;
// The most sweeps of coordinate descent in a round, and the most rounds. Each round ends with a
// pass over all the candidates.
inline constexpr int most_sweeps = 40, most_rounds = 12;
// The working set's limit. The candidates that join it in a round are a share of it, within these
// limits, but no more than a few of them may be ones that x does not need yet.
inline constexpr int largest_working_set = 1000;
inline constexpr int least_newcomers = 16, most_newcomers = 128, spare_newcomers = 8;
inline constexpr double newcomer_share = 0.5;
// In levels t, the weight of a marginal column: the error at which sweeps stop, the error at which
// rounds do, and the excess over the needed gain at which a pass could screen out nothing.
inline constexpr double descent_tolerance = 0.1, enough_accuracy = 0.2, hopeless_levels = 0.6;
// After this much work for each position since the last pass, the point is settled in any case.
inline constexpr int thorough_passes = 2000;
// A pass uses the coarse columns if their error is within this share of a marginal product.
inline constexpr double coarse_share = 0.05;
// The bound is near if it is at least this share of the cutoff.
inline constexpr double near_share = 0.1;

// The dominance bound.

// It serves up to this many columns to add, and one more.
inline constexpr int most_neighbours = 32;
// Neighbours are listed only if no more than so many of a sample have too strong ones.
inline constexpr int most_sample_failures = 1;
// The bound is near if it fails for at most so many candidates, plus this share of them.
inline constexpr int most_unbounded = 8;
inline constexpr double unbounded_share = 0.02;

// Lazy updates. Applying them costs a pass over a matrix; leaving them costs every row read later.

inline constexpr int least_pending_slots = 12;
inline constexpr int columns_per_pending_slot = 4;
inline constexpr int most_pending_at_branch = 8;
// A parent of scans of triples leaves its children no more than this.
inline constexpr int most_pending_for_triples = 1;
// From so many candidates on, a parent of pair scans applies even one update for its children.
inline constexpr int many_pair_candidates = 24;
// Candidates are packed once they fill less than this share of the width, less so many lanes.
inline constexpr double packing_share = 0.85, packing_lanes = 8;

// The dual bound.

// With fewer candidates, a first D costs more than the whole subtree does.
inline constexpr int least_dual_candidates = 24;
// With fewer, a scan of the triples is quicker than trying to bound them.
inline constexpr int least_dual_for_triples = 150;
// Candidates that it rules out are excluded at once if they are over this share, with so many
// columns to add. Each exclusion costs a row of H.
inline constexpr double least_hopeless_share = 0.4;
inline constexpr int least_room_to_exclude = 5;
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

// The dual bound by term. It shares the constants above that have no counterpart here.

inline constexpr double stale_term_age = 0.7, least_term_importance = 0.2;
inline constexpr int cold_term_steps = 8;
inline constexpr double term_level_tolerance = 0.1;  // in terms
inline constexpr double least_hopeless_term_share = 0.05;
// How fast the price of a column rises while the relaxed model is too wide, and its limit as a
// share of the level. A higher limit serves the smallest sizes, at the expense of all the others.
// The share of the candidates that may still enter is added to it.
inline constexpr double column_share_rate = 0.5, most_column_share = 0.4;
// In choosing a term to branch on: what its gain counts beside its drop cost, if it has no part in
// a dependency and if it has.
inline constexpr double weight_of_term_gain = 0.1, weight_of_dependent_gain = 1;
// The more of the candidates may enter, the more it is the size that limits a model. So the score
// is multiplied by the term's width to the power of this times their share.
inline constexpr double term_width_power = 2;

// Trials of the dual bound: see dual_trials.hpp.

// The share of the work that trials may take while the verdict is in doubt, clear and sure.
inline constexpr double doubtful_trial_share = 0.12, clear_trial_share = 0.04,
                        sure_trial_share = 0.01;
inline constexpr double trial_allowance = 2.5e5;  // of work, so that short searches get a trial too
// A subtree is too small to tell anything below this work, or this share of the work so far.
inline constexpr std::int64_t least_trial_work = 60'000;
inline constexpr double least_trial_share = 0.005;
// A trial is cut off at this multiple of the work that the subtree took.
inline constexpr double trial_limit = 1.5;
// The dual bound gains with the size of a subtree, so on a small one it may be this much slower.
inline constexpr double dual_handicap = 1.1;
// The running verdict: its start, the weight and limit of a new trial, and when it is clear or
// sure.
inline constexpr double first_advantage = 0.1, trial_weight = 0.4, most_advantage = 0.5;
inline constexpr double clear_advantage = 0.1, sure_advantage = 0.2;

// Branching and estimates.

// A term's score is multiplied by its width to this power. The bounds count columns, and are weak
// while they may keep part of a term, so wide terms go first unless their scores are very low.
inline constexpr int width_power = 6;
// Without the dual bound, a node with so many columns to add looks one exclusion ahead. These weigh
// the sum and the largest of the drop costs that would follow, beside the column's own.
inline constexpr int least_room_to_look_ahead = 6;
inline constexpr double weight_of_later_costs = 0.05, weight_of_largest_later_cost = 0.3;
// A search that ends within this work would not repay that.
inline constexpr std::int64_t work_before_looking_ahead = 300'000;
// Bounds cut most of the models without a term, which adds this to the share of the work with it.
inline constexpr double odds_from_bounds = 0.12;
// A batch of leads, followed before the rest are screened again, is one in so many.
inline constexpr int leads_per_batch = 16;
// Leads that are sets of terms are followed as soon as there are so many.
inline constexpr int most_leads_of_terms = 256;

}  // namespace leapwise::tuning
