/*
 * loose.c
 *		Test entries that can match away from their positions.
 *
 * Two in three of the motions that pass a sieve do not match.  So a batch goes through
 * three passes: fetching the entries, a rough test with no branch that is hard to predict,
 * and then the exact test of those that are left.
 */
#include "core/search/search_private.h"

/* The cache lines that are fetched ahead, of an entry with a long figure. */
#define PREFETCH_LINES 8

/* A batch of entries is the bits of a word. */
#define BATCH 64

/* Start reading some entries, and the start of their figures. */
static void
prefetch_entries(const Seeker *seeker, const ArenaRef *refs, int count)
{
	size_t size = entry_size(seeker->layout);
	size_t head = size + (seeker->layout & ENTRY_FIGURE ? 2 * sizeof(Waypoint) : 0);

	for (int i = 0; i < count; i++)
	{
		const char *entry = arena_at(seeker->arena, refs[i]);

		prefetch(entry);
		prefetch(entry + head - 1);
		if (head > 128)
			prefetch(entry + 64);
	}
	for (int i = 0; i < count && (seeker->layout & ENTRY_FIGURE); i++)
	{
		const Entry *entry = arena_at(seeker->arena, refs[i]);
		size_t		 end;

		if (entry->brief != 0)
			continue;
		end = size + figure_room(entry_figure(entry, seeker->layout), seeker->layout);
		for (size_t line = 2; line < PREFETCH_LINES && 64 * line < end + 32; line++)
			prefetch((const char *) entry + 64 * line);
	}
}

/* Does the query test a motion by its position alone, as it would an item? */
static bool
locates_motions(const Seeker *seeker)
{
	QueryKind kind = seeker->query->kind;

	return (seeker->layout & ENTRY_MOTION) && kind != QUERY_PASSING &&
		   kind != QUERY_ARRIVALS && kind != QUERY_FILED;
}

/* Find where some motions are, and return a bit for each that may match. */
static uint64_t
locate_motions(const Seeker *seeker, const ArenaRef *refs, int count,
			   double places[][3])
{
	const MapQuery *query = seeker->query;
	QueryTraits		traits = query_traits(query);
	double			at = query->period.until;
	double	 radius = traits.ranked ? nearest_limit(seeker) : query_ball(query, 0);
	double	 depth = query->flat ? 0 : 1;
	GeomBox	 box;
	uint64_t likely = 0;

	if (traits.region == REGION_BALL || seeker->uses_reach ||
		(seeker->fields & ENTRY_HEIGHT))
		geom_box_everywhere(&box);
	else
		query_bounds(query, 0, &box);
	for (int i = 0; i < count; i++)
	{
		const Entry	   *entry = arena_at(seeker->arena, refs[i]);
		Motion			motion = figure_motion(entry_figure(entry, seeker->layout));
		const Waypoint *a = motion.points;
		double		   *pos = places[i];

		if (motion.count == 2 && a[0].time <= at && at < a[1].time)
			leg_at(a, a + 1, at, pos);
		else if (!motion_at(&motion, at, pos))
			continue;

		if (traits.region == REGION_BALL)
		{
			double most = geom_widen(seeker->uses_reach
										 ? radius + *entry_reach(entry, seeker->layout)
										 : radius);
			double dx = pos[0] - query->a[0];
			double dy = pos[1] - query->a[1];
			double dz = (pos[2] - query->a[2]) * depth;

			likely |= (uint64_t) (dx * dx + dy * dy + dz * dz <= most * most) << i;
		}
		else
			likely |= (uint64_t) geom_box_contains(&box, pos) << i;
	}
	return likely;
}

/* Fill in a hit from an entry, whose motion may have been located, and make the exact test. */
static inline bool
matches(const Seeker *seeker, const Entry *entry, const double *place, Hit *hit)
{
	seeker_fill_hit(seeker, entry, hit);
	if (seeker->fields & ENTRY_HEIGHT)
		hit->height = *entry_height(entry, seeker->layout);
	if (place != NULL)
	{
		for (int i = 0; i < 3; i++)
			hit->pos[i] = place[i];
	}
	else if (seeker->layout & ENTRY_MOTION)
	{
		Motion motion = figure_motion(entry_figure(entry, seeker->layout));

		return query_matches_motion(seeker->query, &motion, hit);
	}
	else if (seeker->layout & ENTRY_SHAPE)
	{
		Figure figure = entry_figure(entry, seeker->layout);

		seeker->search->work += figure.size / 1024;
		return query_matches_shape(seeker->query, figure.bytes, hit);
	}
	return query_matches(seeker->query, hit);
}

/* Add the hit that has been written just past the others, if the search can see it. */
static inline void
add_hit(const Seeker *seeker, const Entry *entry, Hit *hit)
{
	const MapQuery *query = seeker->query;

	if (!seeker_sees(seeker, entry))
		return;
	if (query->keep != NULL && (seeker->layout & ENTRY_MOTION))
	{
		Motion motion = figure_motion(entry_figure(entry, seeker->layout));

		hit->kept = query->keep(query, hit, &motion);
	}
	seeker->search->count++;
}

/* Add those of these loose entries that are hits, or that rank among the best so far. */
void
loose_test_entries(const Seeker *shared, const ArenaRef *refs, int count)
{
	/* With a copy, the compiler knows that writing a hit changes none of these. */
	const Seeker seeker = *shared;
	Search		*search = seeker.search;
	bool		 ranked = query_traits(seeker.query).ranked;
	bool		 located = locates_motions(&seeker);

	prefetch_entries(&seeker, refs, count);
	search_reserve(search, count);
	for (int done = 0; done < count; done += BATCH)
	{
		double	 places[BATCH][3];
		int		 size = count - done < BATCH ? count - done : BATCH;
		uint64_t likely = located ? locate_motions(&seeker, refs + done, size, places)
								  : UINT64_MAX >> (BATCH - size);

		for (; likely != 0; likely &= likely - 1)
		{
			int			 i = __builtin_ctzll(likely);
			const Entry *entry = arena_at(seeker.arena, refs[done + i]);
			Hit			*hit = &search->hits[search->count];

			if (!seeker_wants_entry(&seeker, entry) ||
				!matches(&seeker, entry, located ? places[i] : NULL, hit))
				continue;
			if (ranked)
				nearest_offer_hit(shared, entry);
			else
				add_hit(&seeker, entry, hit);
		}
	}
	search->entries += count;
	search->work += (uint64_t) count * seeker.effort;
}
