/*
 * search_test.c
 *		Every kind of search, and pairs, against a test of every row.
 */
#include "core/search/pairs.h"
#include "questions.h"

#define ROWS 1200

/* The kinds that can find a row which is a point. */
#define POINT_KINDS (~(1U << QUERY_HOLDS))

/* Two planes, any optional fields, and some rows replaced or gone. */
static World *
random_world(int terrain, int rows, double extent)
{
	World *world =
		world_create(terrain_numbered(terrain), rows,
					 random_below(2) ? ALL_FIELDS : random_below(16), extent, false);

	world->nplanes = 2;
	world_fill(world, 0, rows);
	world_stir(world, rows);
	return world;
}

static void
adaptive_extents(void)
{
	for (int terrain = 0; terrain < TERRAINS; terrain++)
	{
		World *world = random_world(terrain, ROWS, 0);

		check_queries(world, 7, &quiet_host);
		world_destroy(world);
	}
	check_kinds_had_hits(POINT_KINDS);
}

static void
fixed_extents(void)
{
	for (int terrain = 0; terrain < TERRAINS; terrain++)
	{
		double size = fmax(terrain_numbered(terrain).size, FRAME_MIN_EXTENT);
		double others[] = {FRAME_MIN_EXTENT, 100, 32768, 1e308, size * 4096};
		double extents[] = {size, others[random_below(COUNT_OF(others))]};

		for (int i = 0; i < COUNT_OF(extents); i++)
		{
			World *world = random_world(terrain, ROWS / 2, extents[i]);

			check_queries(world, 7, &quiet_host);
			world_destroy(world);
		}
	}
	check_kinds_had_hits(POINT_KINDS);
}

/* The world keeps changing its scale and place, so its frame is seldom at rest. */
static void
wander(const SearchHost *host)
{
	World *world = random_world(0, ROWS, 0);
	int	   migrating = 0;

	for (int step = 0; step < 300; step++)
	{
		if (step % 10 == 0)
			world->terrain = terrain_numbered(random_below(TERRAINS));
		if (step % 50 == 49)
			world_remove(world, random_below(10), ROWS);
		world_stir(world, ROWS / 5);
		for (int i = 0; i < 4; i++)
			CHECK(forest_tend(&world->writer, 40));
		migrating += world_is_migrating(world);
		check_queries(world, 1, host);
		world_check(world);
	}
	CHECK(migrating > 20);
	check_kinds_had_hits(POINT_KINDS);
	world_destroy(world);
}

static void
during_migration(void)
{
	wander(&quiet_host);
}

static void
with_changes_in_pauses(void)
{
	pauses = 0;
	wander(&busy_host);
	for (int terrain = 0; terrain < LANDS; terrain++)
	{
		World *world = random_world(terrain, ROWS, 1024);

		check_queries(world, 10, &busy_host);
		world_destroy(world);
	}
	CHECK(pauses > 500);
}

static void
with_failing_allocations(void)
{
	World *world = random_world(0, ROWS, 0);

	host_failure_percent = 70;
	for (int step = 0; step < 200; step++)
	{
		if (step % 10 == 0)
		{
			world->terrain = terrain_numbered(random_below(TERRAINS));
			world->nplanes = 1 + random_below(step % 20 ? 3 : 100);
			world_remove(world, 0, random_below(2) ? ROWS : ROWS / 2);
		}
		world_stir(world, ROWS / 4);
		(void) forest_tend(&world->writer, 300);
		check_queries(world, 1, &busy_host);
		world_check(world);
	}
	host_failure_percent = 0;
	CHECK(host_failures > 100);
	CHECK(forest_tend(&world->writer, INT64_MAX) && !world_is_migrating(world));
	world_destroy(world);
}

/* Empty the plane under the search, and sometimes start to fill it again. */
static bool
replace_plane(Search *search)
{
	World *world = search->context;

	world_remove(world, 0, world->capacity);
	world->terrain = terrain_numbered(random_below(TERRAINS));
	return random_below(2) ? meddle(search) : world_read(world) != NULL;
}

static void
plane_emptied_in_a_pause(void)
{
	static const SearchHost host = {resize, visible, replace_plane};
	World *world = world_create(terrain_numbered(0), 500, ALL_FIELDS, 0, false);

	pauses = 0;
	for (int round = 0; round < 100; round++)
	{
		for (int number = 0; number < world->capacity; number++)
		{
			ForestRow row = world_row(world, number);

			row.entry.xmin = XMIN_INVISIBLE;
			CHECK(world_put(world, number, row));
		}
		check_queries(world, 1, &host);
	}
	CHECK(pauses > 10);
	world_destroy(world);
}

static bool
give_up(Search *search)
{
	World	*world = search->context;
	unsigned fields = world->state.fields;

	/* The sanitizer catches a search that reads the forest after this. */
	forest_clear(&world->writer);
	forest_init(&world->writer, fields, 0, false);
	pauses++;
	return false;
}

static void
check_pause_ends(Terrain terrain, int nplanes, bool loading)
{
	static const SearchHost host = {resize, visible, give_up};
	World				   *world = world_create(terrain, 20000, 0, 0, loading);
	PlaneName				plane = plane_named(0);

	world->nplanes = nplanes;
	world_fill(world, 0, world->capacity);
	for (int kind = 0; kind < QUERY_KINDS; kind++)
	{
		MapQuery query = {.kind = (QueryKind) kind,
						  .plane = nplanes == 1 ? &plane : NULL,
						  .radius = 1e6,
						  .k = 20000};
		Search	 search = {.host = &host, .context = world};

		pauses = 0;
		geom_box_everywhere(&query.box);
		if (kind == QUERY_INSIDE || kind == QUERY_PASSING)
			query_set_shape(&query, random_shape(query.a, 1).bytes);
		search_forest(&search, world_read(world), &query);
		CHECK(search.ended && pauses == 1 && search.entries < 10000);
		free(search.hits);
		world->state.loading = loading;
		world_fill(world, 0, world->capacity);
	}
	world_destroy(world);
}

static void
a_pause_can_end_the_search(void)
{
	check_pause_ends(terrain_numbered(LAND_UNIFORM), 1, false);
	check_pause_ends(terrain_numbered(LAND_TOWNS), 1, false);
	check_pause_ends((Terrain){LAND_UNIFORM, 5, 0}, 1, false);
	check_pause_ends(terrain_numbered(LAND_UNIFORM), 1, true);
	check_pause_ends(terrain_numbered(LAND_UNIFORM), 5000, false);
}

/* Crowds form, move and dissolve, with tending that is always behind. */
static void
check_crowds(const SearchHost *host, int failure_percent)
{
	static const Land lands[] = {LAND_TOWNS, LAND_PILES, LAND_SCALES, LAND_UNIFORM};
	Census			  census = {0};

	for (int fixed = 0; fixed < 2; fixed++)
	{
		World *world =
			world_create(terrain_numbered(0), 5000,
						 fixed ? ALL_FIELDS : random_below(8), fixed * 1e6, false);

		for (int step = 0; step < 64; step++)
		{
			if (step % 8 == 0)
				world->terrain = terrain_numbered(
					LANDS * (step < 32 ? 0 : random_below(8)) + lands[step / 8 % 4]);
			if (step % 16 == 15)
				world_remove(world, 100, world->capacity);
			host_failure_percent = failure_percent;
			world_stir(world, 1500);
			for (int i = random_below(40); i > 0; i--)
				CHECK(forest_tend(&world->writer, 100) || failure_percent > 0);
			world_count(world, &census);
			check_queries(world, 1, host);
			host_failure_percent = 0;
			world_check(world);
		}
		world_destroy(world);
	}
	CHECK(census.nested[TREE_GRID] > 20 && census.nested[TREE_PILE] > 5 &&
		  census.nested[TREE_BIN] > 5);
	CHECK(census.draining[1] > 5 && census.depth >= 2);
	check_kinds_had_hits(POINT_KINDS);
}

static void
nested_trees(void)
{
	pauses = 0;
	check_crowds(&busy_host, 0);
	CHECK(pauses > 500);
}

static void
nested_trees_with_failing_allocations(void)
{
	host_failures = 0;
	check_crowds(&quiet_host, 50);
	CHECK(host_failures > 100);
}

/* Points closer than any frame can part end up in a bin at the greatest depth. */
static void
deepest_trees(void)
{
	World *world =
		world_create((Terrain){LAND_UNIFORM, 0, 1e-160}, 2000, ALL_FIELDS, 0, false);
	Census census;

	world_fill(world, 0, world->capacity);
	census = world_census(world);
	CHECK(census.depth == TREE_MAX_DEPTH && census.nested[TREE_BIN] > 0);
	check_queries(world, 20, &busy_host);
	world_destroy(world);
}

/* Every plane is met once, while planes come and go in the pauses. */
static void
all_planes(void)
{
	World *world = world_create(terrain_numbered(0), 3000, ALL_FIELDS, 0, false);

	world->nplanes = 2000;
	pauses = 0;
	for (int i = 0; i < 10 * QUERY_KINDS; i++)
	{
		MapQuery query;

		world_stir(world, 1000);
		CHECK(forest_tend(&world->writer, 500));
		query = random_query(world, (QueryKind) (i % QUERY_KINDS), NULL);
		check_query(world, &query, &busy_host);
	}
	CHECK(pauses > 100);
	world_destroy(world);
}

/* A set of pairs, as a count and a sum of hashes. */
typedef struct PairSum
{
	uint64_t count;
	uint64_t hash;
} PairSum;

static void
add_pair(PairsJob *job, int64_t a, int64_t b, double gap)
{
	PairSum *sum = job->context;
	uint64_t hash;

	memcpy(&hash, &gap, sizeof(hash));
	hash = (hash + (uint64_t) a) * 0x9e3779b97f4a7c15;
	hash = ((hash ^ hash >> 32) + (uint64_t) b) * 0xbf58476d1ce4e5b9;
	sum->hash += hash ^ hash >> 32;
	sum->count++;
}

static void
count_pause(void)
{
	pauses++;
}

static uint64_t
check_pairs(World *world)
{
	PlaneName plane = plane_named(0);
	MapQuery  query = {.kind = QUERY_BOX, .plane = &plane, .fields = ENTRY_REACH};
	Search	  search = {.host = &quiet_host};
	PairSum	  wanted = {0, 0};
	PairSum	  found = {0, 0};
	PairsJob  job = {.flat = random_below(2),
					 .resize = resize,
					 .emit = add_pair,
					 .pause = count_pause,
					 .context = &wanted};

	geom_box_everywhere(&query.box);
	search_forest(&search, world_read(world), &query);
	job.radius = random_radius(world, world->rows[0].entry.pos, job.flat);
	for (const Hit *a = search.hits; a != search.hits + search.count; a++)
	{
		for (const Hit *b = search.hits; b != search.hits + search.count; b++)
		{
			double gap = a->id < b->id ? distance(a->pos, b->pos, job.flat) : NAN;

			if (gap <= job.radius + a->reach + b->reach)
				add_pair(&job, a->id, b->id, gap);
		}
	}

	job.hits = search.hits;
	job.count = search.count;
	job.frame = search.frame;
	job.context = &found;
	pairs_find(&job);
	CHECK(found.count == wanted.count && found.hash == wanted.hash);
	free(job.scratch);
	free(search.hits);
	return found.count;
}

static void
pairs(void)
{
	uint64_t found = 0;
	int		 migrating = 0;

	for (int terrain = 0; terrain < TERRAINS; terrain++)
	{
		World *world = random_world(terrain, 600, random_below(3) ? 0 : 1024);

		found += check_pairs(world) + check_pairs(world);
		world->terrain = terrain_numbered(terrain + LANDS);
		world_stir(world, 1000);
		for (int i = 0; i < 20 && !world_is_migrating(world); i++)
			CHECK(forest_tend(&world->writer, 50));
		migrating += world_is_migrating(world);
		found += check_pairs(world);
		world_destroy(world);
	}
	CHECK(found > 10000 && migrating > 5);
}

static void
estimates_are_near(void)
{
	World	 *world = world_create(terrain_numbered(0), 20000, 0, 0, false);
	PlaneName plane = plane_named(0);
	PlaneName missing = plane_named(2);

	world->nplanes = 2;
	world_fill(world, 0, world->capacity);
	for (int i = 0; i < 50; i++)
	{
		double	half = random_between(300, 1024);
		double	expected = 10000 * pow(half / 1024, 3);
		GeomBox box = {{-half, -half, -half}, {half, half, half}};
		double	one = forest_estimate(world_read(world), &plane, &box);
		double	all = forest_estimate(world_read(world), NULL, &box);

		CHECK(one > expected / 3 && one < expected * 3);
		CHECK(all > 2 * expected / 3 && all < 2 * expected * 3);
		CHECK(forest_estimate(world_read(world), &missing, &box) == 0);
	}

	/* A fifth of the rows are in this town, and half in a town within it. */
	world->nplanes = 1;
	world->terrain = terrain_numbered(LAND_TOWNS);
	world_fill(world, 0, world->capacity);
	for (int inner = 0; inner < 2; inner++)
	{
		double	centre[3] = {0.3 * 1024, 0.3 * 1024, 0.3 * 1024};
		double	expected = inner ? 10000 / 8.0 : 10000 + 4000 / 8.0;
		GeomBox box;
		double	estimate;

		geom_box_around(&box, centre, centre, 512 * (inner ? 1e-9 : 1e-4));
		estimate = forest_estimate(world_read(world), &plane, &box);
		CHECK(estimate > expected / 3 && estimate < expected * 3);
	}
	world_destroy(world);
}

int
main(void)
{
	RUN(adaptive_extents);
	RUN(fixed_extents);
	RUN(during_migration);
	RUN(with_changes_in_pauses);
	RUN(with_failing_allocations);
	RUN(plane_emptied_in_a_pause);
	RUN(a_pause_can_end_the_search);
	RUN(nested_trees);
	RUN(nested_trees_with_failing_allocations);
	RUN(deepest_trees);
	RUN(all_planes);
	RUN(pairs);
	RUN(estimates_are_near);
	return check_done();
}
