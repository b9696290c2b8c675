/*
 * pace.c
 *		Deciding when a cohort is filed again, and for which window of time.
 *
 * Nothing here has a clock.  Searches report the times that they ask about, and the work
 * that slack has cost them.  A cohort is reviewed once that waste equals the cost of filing
 * it again, as in the ski rental problem.  The time that this took is also the best length
 * for its next window.  So windows are short where rows are fast or queries are many, and a
 * plane that nobody asks about is never filed again.
 */
#include "core/trees/forest_private.h"

#include "core/base/quickselect.h"

/* A figure is settled if it strays no more than this many cells. */
#define TOLERANCE_CELLS 0.75

/* A window also reaches this share of its lead into the past. */
#define TRAILING_SHARE 0.125

/* A limit leaves room for small jumps, beside the fastest motion of the rank. */
#define HEADROOM 1.25

/* A new plan must promise to cut the slack by this factor. */
#define MIN_GAIN 1.5

/* Within these bounds, no arithmetic on times and limits overflows. */
#define MAX_READING 1e300
#define MAX_LEAD 1e150
#define MAX_LIMIT 1e200

static const Period always = {-INFINITY, INFINITY};

/* What the recent searches of a plane asked about. */
typedef struct Present
{
	double now;
	double back; /* how far before that some of them looked */
} Present;

/* A NaN gives lo. */
static double
clamp(double value, double lo, double hi)
{
	return lesser(greater(value, lo), hi);
}

/* The upper quartile of some values, which a few strays cannot move.  They are reordered. */
static double
upper_quartile(double *values, uint32_t count)
{
	size_t rank = count - 1 - (count - 1) / 4;

	select_rank(values, count, sizeof(double), 0, rank);
	return values[rank];
}

/* A reading that is below an earlier one has looked back.  There must be a reading. */
static Present
read_clock(const PlanePace *pace)
{
	uint32_t count = pace->readings < CLOCK_READINGS ? pace->readings : CLOCK_READINGS;
	double	 times[CLOCK_READINGS] = {0};
	double	 lags[CLOCK_READINGS] = {0};
	double	 latest = -INFINITY;
	Present	 present;

	CORE_ASSERT(count > 0);
	for (uint32_t i = 0; i < count; i++)
		times[i] = clamp(pace->times[(pace->readings - count + i) % CLOCK_READINGS],
						 -MAX_READING, MAX_READING);
	memcpy(lags, times, sizeof(lags));
	present.now = upper_quartile(lags, count);
	for (uint32_t i = 0; i < count; i++)
	{
		latest = greater(latest, times[i]);
		lags[i] = greater(lesser(latest, present.now) - times[i], 0);
	}
	present.back = upper_quartile(lags, count);
	return present;
}

/* The plan for a cohort whose entries are filed for all times. */
CohortPlan
pace_plan_timeless(int32_t rank, double limit)
{
	return (CohortPlan){.rank = rank,
						.limit = limit,
						.unit = lesser(limit, MAX_LIMIT),
						.length = INFINITY,
						.zones = {always, always, always}};
}

/*
 * The plan for motions of a rank, from the plane's present to this far past it.  Until
 * somebody has asked, there is no present, and the plan takes any motion.
 */
CohortPlan
pace_plan_window(const PlanePace *pace, int32_t rank, double lead)
{
	CohortPlan plan = pace_plan_timeless(rank, pace->tolerance);
	Present	   present;

	plan.limit = INFINITY;
	if (pace->readings == 0)
		return plan;

	present = read_clock(pace);
	plan.lead = clamp(lead, 1 / MAX_LEAD, MAX_LEAD);
	plan.length = present.back + (1 + TRAILING_SHARE) * plan.lead;
	plan.zones[ZONE_WINDOW] =
		(Period){present.now - present.back - TRAILING_SHARE * plan.lead,
				 present.now + plan.lead};
	plan.zones[ZONE_NEAR] = (Period){plan.zones[ZONE_WINDOW].from - plan.length,
									 plan.zones[ZONE_WINDOW].until + plan.length};
	plan.limit =
		clamp(ldexp(HEADROOM * plan.length / 2, 2 * rank), 1 / MAX_LIMIT, MAX_LIMIT);
	plan.unit = plan.limit / HEADROOM;
	return plan;
}

static double
tolerance_for(const Frame *frame)
{
	return lesser(TOLERANCE_CELLS * frame->extent / FRAME_HALF_CELLS, MAX_LIMIT);
}

/* Set up a new plane, whose first tree is for settled entries. */
void
pace_start(const Forest *forest, Tree *first)
{
	PlanePace *pace = plane_pace(forest_plane_at(forest, first->plane));
	CohortPlan plan;

	pace->tolerance =
		first->kind == TREE_GRID ? tolerance_for(&first->frame) : INFINITY;
	plan = pace_plan_timeless(RANK_SETTLED, pace->tolerance);
	cohort_start(first, &plan);
}

/* What filing a cohort again would cost, in portions of waste. */
static double
filing_cost(const Tree *tree)
{
	return clamp(FILING_WORK * tree_cohort(tree)->effort * tree->total / WASTE_PORTION,
				 CLOCK_READINGS, UINT32_MAX / 16);
}

/*
 * Note that a search of a cohort, at a time, did this much needless work.  A shared lock
 * is enough: other searches may spoil what we write, but any value is safe.
 *
 * A process saves up its waste, and the search that completes a portion reports it all.
 * So each cohort gets its share on average, and most searches write nothing.  No search
 * counts for so much that a few could bring on a review.
 */
void
pace_report(const Forest *forest, ArenaRef ref, double at, double waste)
{
	static double unreported;
	const Tree	 *tree = tree_at(&forest->arena, ref);
	Cohort		 *cohort = tree_cohort(tree);
	PlanePace	 *pace;
	double		  cost;
	uint32_t	  portions;
	uint32_t	  total;

	CORE_ASSERT(waste >= 0 && isfinite(waste));
	unreported += waste / WASTE_PORTION;
	if (unreported < 1)
		return;
	cost = filing_cost(tree);
	portions = (uint32_t) lesser(unreported, cost / CLOCK_READINGS);
	unreported -= floor(unreported);

	pace = plane_pace(forest_plane_at(forest, tree->plane));
	pace->times[__atomic_fetch_add(&pace->readings, 1, __ATOMIC_RELAXED) %
				CLOCK_READINGS] = at;
	total = __atomic_add_fetch(&cohort->waste, portions, __ATOMIC_RELAXED);
	if (total >= cost && total >= cohort->next_review)
		__atomic_store_n(&forest->state->wasteful, ref, __ATOMIC_RELAXED);
}

/*
 * The lead for a cohort's next window.  The waste grows with the lead, so the geometric
 * mean of the last lead and the time that it lasted is near the one that lasts as long as
 * it was meant to.  A clock that was set back says nothing about that.
 */
static double
next_lead(const Tree *tree, const PlanePace *pace, double now)
{
	const Cohort *cohort = tree_cohort(tree);
	double		  lasted = (now - cohort->since) * filing_cost(tree) / cohort->waste;

	if (isinf(cohort->plan.length))
		return ldexp(pace->tolerance, -2 * cohort->plan.rank);
	if (lasted < 0)
		return cohort->plan.lead;
	return cohort->plan.lead * clamp(sqrt(lasted / cohort->plan.lead), 1.0 / 8, 4);
}

/* Is a window around the present much better than the one that a cohort has? */
static bool
review_window(const Tree *tree, const PlanePace *pace, CohortPlan *plan)
{
	Cohort *cohort = tree_cohort(tree);
	Present present = read_clock(pace);
	Zone zone = cohort_zone(cohort, (Period){present.now - present.back, present.now});
	double slack = longest_of(cohort->slack[ZONE_WINDOW]);
	double expected;

	*plan =
		pace_plan_window(pace, cohort->plan.rank, next_lead(tree, pace, present.now));

	/* Its rows may be slower than its rank allows, and finer extents then serve better. */
	expected = lesser(slack * (plan->length / cohort->plan.length), plan->limit);
	plan->unit = clamp(expected, plan->unit / 4, plan->unit);
	if (zone != ZONE_WINDOW || slack > MIN_GAIN * expected)
		return true;

	/* Let the distant past fade from the rate of waste. */
	if (cohort->waste > 2 * filing_cost(tree))
	{
		cohort->waste /= 2;
		cohort->since = (cohort->since + present.now) / 2;
	}
	return false;
}

/* Judge a cohort that searches have complained of.  True if it should follow a new plan. */
bool
pace_review(const Forest *forest, const Tree *tree, CohortPlan *plan)
{
	Cohort		 *cohort = tree_cohort(tree);
	PlanePace	 *pace = plane_pace(forest_plane_at(forest, tree->plane));
	const double *slack = cohort->slack[ZONE_WINDOW];
	bool		  moves = (tree->fields & ENTRY_MOTION) != 0;
	bool open = !tree->draining && tree->kind == TREE_GRID && pace->readings > 0;
	bool renew = false;

	if (open && cohort->plan.rank == RANK_SETTLED)
	{
		/* The rows are dense where the queries are, so the cells gave too much leeway. */
		double size = moves ? longest_of(slack) : greater(slack[0], slack[1]);

		renew = size > FRAME_MIN_EXTENT;
		if (renew)
			pace->tolerance = lesser(size, MAX_LIMIT) / 4;
		*plan = pace_plan_timeless(RANK_SETTLED, pace->tolerance);
	}
	else if (open && moves)
		renew = review_window(tree, pace, plan);

	if (cohort->waste > UINT32_MAX / 2)
		cohort->waste = 0;
	cohort->next_review = cohort->waste + (uint32_t) (filing_cost(tree) / 4);
	return renew;
}

/*
 * Start the cohort of a tree that replaces another, for the sake of its frame.  The frame
 * of a plane's largest cohort tells how dense its rows are, so that sets the tolerance.
 */
void
pace_pass_on(const Forest *forest, const Tree *tree, Tree *successor)
{
	const Plane *plane = forest_plane_at(forest, tree->plane);
	PlanePace	*pace = plane_pace(plane);
	CohortPlan	 plan = tree_cohort(tree)->plan;

	if (tree == plane_main_tree(forest, plane))
		pace->tolerance = tolerance_for(&successor->frame);
	if (plan.rank == RANK_SETTLED)
		plan = pace_plan_timeless(RANK_SETTLED, pace->tolerance);
	cohort_start(successor, &plan);
}
