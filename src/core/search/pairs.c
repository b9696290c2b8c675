/*
 * pairs.c
 *		Find all close pairs by walking a tree against itself.
 *
 * The answer can be quadratic in the number of items, which is too long to keep
 * a shared tree locked.  So the walk runs on a private copy.  The hits of a scan
 * come in the tree's order, and splitting them where their paths differ gives
 * back its nodes, one bit at a time, with tight bounds.  A crowded cell is split
 * further at its median.
 */
#include "core/search/pairs.h"

#include "core/base/quickselect.h"

#define GROUP_SIZE 12
#define PAUSE_WORK 4096

/* A run of hits.  If it is split, the first part is the next group. */
typedef struct Group
{
	GeomBox bounds;
	double	reach;
	size_t	first;
	size_t	end;
	size_t	second; /* the other part, or 0 */
} Group;

typedef struct Join
{
	PairsJob *job;
	int		  naxes;
	Group	 *groups;
	size_t	  ngroups;
	size_t	  capacity;
	int		  work;
} Join;

static void
count_work(Join *join)
{
	if (++join->work == PAUSE_WORK)
	{
		join->work = 0;
		join->job->pause();
	}
}

static void
widen_group(Group *group, const double lo[3], const double hi[3], double reach)
{
	geom_box_extend(&group->bounds, lo, hi);
	group->reach = reach > group->reach ? reach : group->reach;
}

static uint64_t
path_of(const PairsJob *job, size_t index)
{
	return node_path(frame_leaf(&job->frame, job->hits[index].pos));
}

/* Are the hits in the tree's order?  Those of several trees are not. */
static bool
in_tree_order(const PairsJob *job)
{
	uint64_t last = 0;

	for (size_t i = 0; i < job->count; i++)
	{
		uint64_t path = path_of(job, i);

		if (path < last)
			return false;
		last = path;
	}
	return true;
}

/* Where the first bit in which the paths differ turns to 1; first if none does. */
static size_t
split_by_path(const PairsJob *job, size_t first, size_t end)
{
	size_t	 last = end - 1;
	uint64_t differing = path_of(job, first) ^ path_of(job, last);
	uint64_t bit;

	if (differing == 0)
		return first;
	bit = (uint64_t) 1 << (63 - __builtin_clzll(differing));
	while (last - first > 1)
	{
		size_t middle = first + (last - first) / 2;

		if (path_of(job, middle) & bit)
			last = middle;
		else
			first = middle;
	}
	return last;
}

static size_t
split_at_median(const Join *join, const Group *group)
{
	const GeomBox *bounds = &group->bounds;
	size_t		   count = group->end - group->first;
	int			   axis = 0;

	for (int i = 1; i < join->naxes; i++)
		axis = bounds->hi[i] - bounds->lo[i] > bounds->hi[axis] - bounds->lo[axis]
				   ? i
				   : axis;
	select_rank(join->job->hits + group->first, count, sizeof(Hit),
				offsetof(Hit, pos) + axis * sizeof(double), count / 2);
	return group->first + count / 2;
}

/*
 * Make the group of the hits from first up to end, and those below it, and return its
 * index.  If the hits are ordered, as a search leaves them, they are split at the
 * borders of its nodes, and otherwise at the median.
 */
static size_t
build_group(Join *join, size_t first, size_t end, bool ordered)
{
	PairsJob *job = join->job;
	size_t	  index = join->ngroups++;
	size_t	  split =
		   ordered && end - first > GROUP_SIZE ? split_by_path(job, first, end) : first;
	Group group = {geom_box_empty(), 0, first, end, 0};

	count_work(join);
	if (join->ngroups > join->capacity)
	{
		join->capacity = 2 * join->capacity + job->count / 4 + 1;
		join->groups = job->scratch =
			job->resize(job->scratch, join->capacity * sizeof(Group));
	}

	if (split == first)
	{
		ordered = false;
		for (size_t i = first; i < end; i++)
			widen_group(&group, job->hits[i].pos, job->hits[i].pos, job->hits[i].reach);
		if (end - first > GROUP_SIZE)
			split = split_at_median(join, &group);
	}
	if (split != first)
	{
		size_t parts[2];

		parts[0] = build_group(join, first, split, ordered);
		parts[1] = group.second = build_group(join, split, end, ordered);
		for (int i = 0; i < 2; i++)
		{
			const Group *part = &join->groups[parts[i]];

			widen_group(&group, part->bounds.lo, part->bounds.hi, part->reach);
		}
	}
	join->groups[index] = group;
	return index;
}

static inline bool
too_far(const Join *join, const double lo[3], const double hi[3], double reach,
		const Group *group)
{
	double limit = geom_widen(join->job->radius + reach + group->reach);
	double sum = 0;

	for (int i = 0; i < join->naxes; i++)
	{
		double below = group->bounds.lo[i] - hi[i];
		double above = lo[i] - group->bounds.hi[i];
		double gap = below > above ? below : above;

		gap = gap > 0 ? gap : 0;
		sum += gap * gap;
	}
	return sum > limit * limit;
}

static void
join_hits(const Join *join, const Group *one, const Group *other)
{
	PairsJob *job = join->job;

	for (size_t i = one->first; i < one->end; i++)
	{
		const Hit *hit = &job->hits[i];

		if (one != other && too_far(join, hit->pos, hit->pos, hit->reach, other))
			continue;
		for (size_t j = one == other ? i + 1 : other->first; j < other->end; j++)
		{
			const Hit *a = hit->id < job->hits[j].id ? hit : &job->hits[j];
			const Hit *b = a == hit ? &job->hits[j] : hit;
			double	   distance = job->flat ? geom_flat_distance(a->pos, b->pos)
											: geom_distance(a->pos, b->pos);

			if (distance <= job->radius + a->reach + b->reach && a->id != b->id)
				job->emit(job, a->id, b->id, distance);
		}
	}
}

/*
 * Report the pairs that have a hit in each group, or two in it if they are the same.
 */
static void
join_groups(Join *join, const Group *one, const Group *other)
{
	count_work(join);
	if (one != other &&
		too_far(join, one->bounds.lo, one->bounds.hi, one->reach, other))
		return;

	if (one->second == 0 && other->second == 0)
		join_hits(join, one, other);
	else if (one == other)
	{
		const Group *second = &join->groups[one->second];

		join_groups(join, one + 1, one + 1);
		join_groups(join, one + 1, second);
		join_groups(join, second, second);
	}
	else if (one->end - one->first > other->end - other->first)
	{
		join_groups(join, one + 1, other);
		join_groups(join, &join->groups[one->second], other);
	}
	else
	{
		join_groups(join, one, other + 1);
		join_groups(join, one, &join->groups[other->second]);
	}
}

/* Emit each pair with distance <= radius + reach of a + reach of b, for a < b. */
void
pairs_find(PairsJob *job)
{
	Join join = {.job = job, .naxes = job->flat ? 2 : 3};

	if (job->count < 2)
		return;

	/* The tree splits by height too, which parts nothing in a flat join. */
	(void) build_group(&join, 0, job->count, !job->flat && in_tree_order(job));
	join_groups(&join, join.groups, join.groups);
}
