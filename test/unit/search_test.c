/*
 * search_test.c
 *		Every kind of search, and pairs, against a test of every row.
 */
#include "core/search/pairs.h"
#include "core/search/search_private.h"
#include "world.h"

#define ROWS 1200

/* What the tests reached, so that none passes by meeting nothing. */
static long hits_by_kind[QUERY_KINDS];
static long pauses;

static void *
resize(void *memory, size_t size)
{
	void *resized = realloc(memory, size);

	if (resized == NULL)
		abort();
	return resized;
}

static bool
visible(Search *search, const Entry *entry)
{
	search->work += SEARCH_PAUSE_WORK / 8;
	return entry->xmin != XMIN_INVISIBLE;
}

/* Do what other transactions may: add and remove rows that the search cannot see. */
static bool
meddle(Search *search)
{
	World *world = search->context;

	pauses++;
	for (int i = 0; i < 40; i++)
	{
		int		  number = random_below(world->capacity);
		ForestRow row = world_row(world, number);

		row.entry.xmin = XMIN_INVISIBLE;
		if (!world_has(world, number))
			(void) world_put(world, number, row);
		else if (world->rows[number].entry.xmin == XMIN_INVISIBLE)
			world_remove(world, number, number + 1);
	}
	(void) world_read(world);
	return true;
}

static bool
carry_on(Search *search)
{
	return search != NULL;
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

static const SearchHost quiet_host = {resize, visible, carry_on};
static const SearchHost busy_host = {resize, visible, meddle};

/* The query whose order compare_hits() follows. */
static const MapQuery *ranking;

static int
compare_hits(const void *a, const void *b)
{
	return query_ranks_before(ranking, a, b) ? -1 : query_ranks_before(ranking, b, a);
}

static double
distance(const double a[3], const double b[3], bool flat)
{
	return flat ? geom_flat_distance(a, b) : geom_distance(a, b);
}

/* The definition of a hit, leaving k aside. */
static bool
define_hit(const World *world, const MapQuery *query, const ForestRow *row, Hit *hit)
{
	const Entry *entry = &row->entry;
	unsigned	 fields = query->fields & world->state.fields;
	double		 reach = fields & ENTRY_REACH ? row->reach : 0;

	if (row->plane.length == 0 ||
		(query->plane != NULL && !plane_name_equal(&row->plane, query->plane)) ||
		entry->xmin == XMIN_INVISIBLE ||
		((fields & ENTRY_LAYERS) && !(row->layers & query->mask)) ||
		(query->has_exclude && entry->id == query->exclude))
		return false;

	*hit = (Hit){.id = entry->id,
				 .pos = {entry->pos[0], entry->pos[1], entry->pos[2]},
				 .reach = reach,
				 .block = entry->block,
				 .offset = entry->offset,
				 .changed = !(fields & ENTRY_STAMP) || entry->null_stamp ||
							row->stamp > query->since};
	switch (query->kind)
	{
		case QUERY_BOX:
			return geom_box_contains(&query->box, entry->pos);
		case QUERY_SWEEP:
			return geom_contact(entry->pos, query->a, query->b, query->radius + reach,
								&hit->fraction);
		case QUERY_SENSE:
			hit->distance = distance(entry->pos, query->a, query->flat);
			return hit->distance <= query->radius + reach;
		case QUERY_WITHIN:
		case QUERY_NEAREST:
			hit->distance = distance(entry->pos, query->a, query->flat);
			return hit->distance <= query->radius &&
				   (query->after == NULL ||
					query_ranks_before(query, query->after, hit));
	}
	abort();
}

/* Mostly on or near a row, where the borders are. */
static void
random_point(const World *world, double pos[3])
{
	int choice = random_below(10);

	terrain_point(&world->terrain, pos);
	for (int i = 0, number = random_below(world->capacity); i < 3; i++)
	{
		if (choice < 5)
			pos[i] = world->rows[number].entry.pos[i];
		if (choice % 5 == 0 && random_below(2))
			pos[i] =
				legal_coordinate(pos[i] + random_between(-1, 1) *
											  (choice == 0 ? world->terrain.size *
																 random_magnitude(-8, 3)
														   : random_magnitude(0, 151)));
	}
}

static double
random_radius(const World *world, const double from[3], bool flat)
{
	int choice = random_below(20);

	if (choice < 3)
		return choice == 0 ? (random_below(2) ? INFINITY : 1e305) : 0;
	if (choice < 8)
		return distance(from, world->rows[random_below(world->capacity)].entry.pos,
						flat);
	return world->terrain.size * random_magnitude(choice < 12 ? -6 : -2, 0);
}

static MapQuery
random_query(const World *world, QueryKind kind, const PlaneName *plane)
{
	static const uint64_t masks[] = {0, 1, 6, (uint64_t) 1 << 63, ~(uint64_t) 0};
	bool				  around = kind == QUERY_WITHIN || kind == QUERY_NEAREST;
	MapQuery			  query = {.kind = kind,
								   .plane = plane,
								   .k = random_below(10) ? 1 + random_below(20) : 2 * ROWS,
								   .flat = around && random_below(3) == 0,
								   .ties_by_tid = random_below(5) == 0,
								   .fields = (around ? 0 : ENTRY_REACH) | ENTRY_STAMP |
											 (random_below(3) ? 0 : ENTRY_LAYERS),
								   .mask = masks[random_below(COUNT_OF(masks))],
								   .since = random_below(100),
								   .has_exclude = random_below(2),
								   .exclude = world->rows[random_below(world->capacity)].entry.id};

	random_point(world, query.a);
	random_point(world, query.b);
	query.radius = random_radius(world, query.a, query.flat);
	if (kind == QUERY_NEAREST && random_below(2))
		query.radius = INFINITY;
	if (kind == QUERY_SWEEP && random_below(2))
		query.radius = random_below(2) ? 0 : query.radius / 30;

	for (int i = 0; i < 3; i++)
	{
		if (random_below(8) == 0)
			query.b[i] = query.a[i];
		query.box.lo[i] = random_below(8) ? fmin(query.a[i], query.b[i]) : -INFINITY;
		query.box.hi[i] = random_below(8) ? fmax(query.a[i], query.b[i]) : INFINITY;
	}
	if (kind == QUERY_NEAREST && random_below(3) == 0)
	{
		const Entry *last = &world->rows[random_below(world->capacity)].entry;
		static Hit	 after;

		after = (Hit){.id = last->id,
					  .distance = distance(last->pos, query.a, query.flat),
					  .block = last->block,
					  .offset = last->offset};
		query.after = &after;
	}
	return query;
}

static void
check_query(World *world, const MapQuery *query, const SearchHost *host)
{
	Search search = {.host = host, .context = world, .work = SEARCH_PAUSE_WORK};
	Hit	  *wanted = resize(NULL, world->capacity * sizeof(Hit));
	size_t count = 0;
	bool   same;

	for (int number = 0; number < world->capacity; number++)
		count += define_hit(world, query, &world->rows[number], &wanted[count]);
	ranking = query;
	qsort(wanted, count, sizeof(Hit), compare_hits);
	if (query->kind == QUERY_NEAREST && count > query->k)
		count = query->k;

	search_forest(&search, world_read(world), query);
	same = search.count == count;
	if (same && count > 0)
		qsort(search.hits, count, sizeof(Hit), compare_hits);
	for (size_t i = 0; same && i < count; i++)
	{
		const Hit *hit = &search.hits[i];

		same = compare_hits(hit, &wanted[i]) == 0 && hit->id == wanted[i].id &&
			   hit_tid(hit) == hit_tid(&wanted[i]) &&
			   hit->fraction == wanted[i].fraction && hit->reach == wanted[i].reach &&
			   hit->changed == wanted[i].changed && hit->pos[0] == wanted[i].pos[0] &&
			   hit->pos[1] == wanted[i].pos[1] && hit->pos[2] == wanted[i].pos[2];
	}
	if (!CHECK(same) && check_failures <= 5)
		printf("# kind %d, shape %d at %g of size %g, extent %g: %zu hits for %zu\n",
			   query->kind, world->terrain.shape, world->terrain.centre,
			   world->terrain.size, search.frame.extent, search.count, count);
	hits_by_kind[query->kind] += (long) count;
	free(search.hits);
	free(wanted);
}

static void
check_queries(World *world, int rounds, const SearchHost *host)
{
	for (int i = 0; i < rounds * QUERY_KINDS; i++)
	{
		PlaneName plane = plane_named(random_below(world->nplanes));
		MapQuery  query = random_query(world, (QueryKind) (i % QUERY_KINDS),
									   random_below(5) ? &plane : NULL);

		check_query(world, &query, host);
	}
}

static void
check_all_kinds_had_hits(void)
{
	for (int kind = 0; kind < QUERY_KINDS; kind++)
	{
		CHECK(hits_by_kind[kind] > 1000);
		hits_by_kind[kind] = 0;
	}
}

/* Two planes, any optional fields, and some rows replaced or gone. */
static World *
random_world(int terrain, int rows, double extent)
{
	World *world =
		world_create(terrain_numbered(terrain), rows,
					 random_below(2) ? ALL_FIELDS : random_below(8), extent, false);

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

		check_queries(world, 12, &quiet_host);
		world_destroy(world);
	}
	check_all_kinds_had_hits();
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

			check_queries(world, 12, &quiet_host);
			world_destroy(world);
		}
	}
	check_all_kinds_had_hits();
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
	check_all_kinds_had_hits();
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
	for (int terrain = 0; terrain < SHAPES; terrain++)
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
	check_pause_ends(terrain_numbered(SHAPE_UNIFORM), 1, false);
	check_pause_ends(terrain_numbered(SHAPE_TOWNS), 1, false);
	check_pause_ends((Terrain){SHAPE_UNIFORM, 5, 0}, 1, false);
	check_pause_ends(terrain_numbered(SHAPE_UNIFORM), 1, true);
	check_pause_ends(terrain_numbered(SHAPE_UNIFORM), 5000, false);
}

/* Crowds form, move and dissolve, with tending that is always behind. */
static void
check_crowds(const SearchHost *host, int failure_percent)
{
	static const Shape shapes[] = {SHAPE_TOWNS, SHAPE_PILES, SHAPE_SCALES,
								   SHAPE_UNIFORM};
	Census			   census = {0};

	for (int fixed = 0; fixed < 2; fixed++)
	{
		World *world =
			world_create(terrain_numbered(0), 5000,
						 fixed ? ALL_FIELDS : random_below(8), fixed * 1e6, false);

		for (int step = 0; step < 64; step++)
		{
			if (step % 8 == 0)
				world->terrain = terrain_numbered(
					SHAPES * (step < 32 ? 0 : random_below(8)) + shapes[step / 8 % 4]);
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
	check_all_kinds_had_hits();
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
		world_create((Terrain){SHAPE_UNIFORM, 0, 1e-160}, 2000, ALL_FIELDS, 0, false);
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
		world->terrain = terrain_numbered(terrain + SHAPES);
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
	world->terrain = terrain_numbered(SHAPE_TOWNS);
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
