/*
 * search_test.c
 *		Every kind of search, and pairs, against a test of every row.
 */
#include "core/search/pairs.h"
#include "core/search/search_private.h"
#include "world.h"

#define ROWS 1200
#define QUERY_KINDS (QUERY_NEAREST + 1)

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
		int		  key = random_below(world->capacity);
		ForestRow row = world_row(world, key);

		row.entry.xmin = XMIN_INVISIBLE;
		if (!world_has(world, key))
			(void) world_put(world, key, row);
		else if (world->rows[key].entry.xmin == XMIN_INVISIBLE)
			world_remove(world, key, key + 1);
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
	pauses++;
	return search == NULL;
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
	if (query->kind == QUERY_BOX)
		return geom_box_contains(&query->box, entry->pos);
	if (query->kind == QUERY_SWEEP)
		return geom_contact(entry->pos, query->a, query->b, query->radius + reach,
							&hit->fraction);
	hit->distance = distance(entry->pos, query->a, query->flat);
	return hit->distance <= query->radius + (query->kind == QUERY_SENSE ? reach : 0) &&
		   (query->after == NULL || query_ranks_before(query, query->after, hit));
}

/* Mostly on or near a row, where the borders are. */
static void
random_point(const World *world, double pos[3])
{
	int choice = random_below(10);

	terrain_point(&world->terrain, pos);
	for (int i = 0, key = random_below(world->capacity); i < 3; i++)
	{
		if (choice < 5)
			pos[i] = world->rows[key].entry.pos[i];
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

	for (int key = 0; key < world->capacity; key++)
		count += define_hit(world, query, &world->rows[key], &wanted[count]);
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

/* Free the plane under the search, and sometimes start another of its name. */
static bool
replace_plane(Search *search)
{
	World *world = search->context;

	world_remove(world, 0, world->capacity);
	world->terrain = terrain_numbered(random_below(TERRAINS));
	return random_below(2) ? meddle(search) : world_read(world) != NULL;
}

static void
plane_freed_in_a_pause(void)
{
	static const SearchHost host = {resize, visible, replace_plane};
	World *world = world_create(terrain_numbered(0), 500, ALL_FIELDS, 0, false);

	pauses = 0;
	for (int round = 0; round < 100; round++)
	{
		for (int key = 0; key < world->capacity; key++)
		{
			ForestRow row = world_row(world, key);

			row.entry.xmin = XMIN_INVISIBLE;
			CHECK(world_put(world, key, row));
		}
		check_queries(world, 1, &host);
	}
	CHECK(pauses > 10);
	world_destroy(world);
}

static void
a_pause_can_end_the_search(void)
{
	static const SearchHost host = {resize, visible, give_up};
	World	 *world = world_create(terrain_numbered(0), 20000, 0, 0, false);
	PlaneName plane = plane_named(0);

	world_fill(world, 0, world->capacity);
	for (int kind = 0; kind < QUERY_KINDS; kind++)
	{
		MapQuery query = {
			.kind = (QueryKind) kind, .plane = &plane, .radius = 1e6, .k = 20000};
		Search search = {.host = &host};

		pauses = 0;
		geom_box_everywhere(&query.box);
		search_forest(&search, world_read(world), &query);
		CHECK(search.ended && pauses == 1 && search.entries < 10000);
		free(search.hits);
	}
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
	RUN(plane_freed_in_a_pause);
	RUN(a_pause_can_end_the_search);
	RUN(pairs);
	RUN(estimates_are_near);
	return check_done();
}
