/*
 * forest_test.c
 *		Cells, the arena, the choice of frames, and what a forest costs in memory.
 */
#include "world.h"

static uint32_t
cell_of(const Frame *frame, double coordinate)
{
	return frame_step(frame, 0, coordinate) >> FRAME_STEP_BITS;
}

static void
cells_never_wrap_or_run_backward(void)
{
	Frame unit = {{0, 0, 0}, 32768};

	CHECK(cell_of(&unit, 0) == 0x8000 && cell_of(&unit, -1e-300) == 0x7fff);
	CHECK(cell_of(&unit, nextafter(1, 0)) == 0x8000 && cell_of(&unit, 1) == 0x8001);
	for (int i = 0; i < 20000; i++)
	{
		Frame  frame = {{0, 0, 0}, random_magnitude(-100, 150)};
		double border = (random_below(70000) - 35000) * (frame.extent / 32768);

		CHECK(cell_of(&frame, nextafter(frame.extent, 0)) == 0xffff);
		CHECK(cell_of(&frame, INFINITY) == 0xffff && cell_of(&frame, -INFINITY) == 0);
		frame.centre[0] = random_below(2) * frame.extent * random_magnitude(-3, 9);
		border += frame.centre[0];
		CHECK(frame_step(&frame, 0, nextafter(border, -INFINITY)) <=
			  frame_step(&frame, 0, border));
	}
}

/* Each object is filled with its own number, so an overlap would show. */
static void
arena_objects_stay_apart(void)
{
	World	*world = world_create(terrain_numbered(0), 1, 0, 0, false);
	Arena	*arena = &world->writer.arena;
	ArenaRef refs[256] = {ARENA_NULL};
	size_t	 sizes[256] = {0};
	size_t	 live = 0;

	host_failure_percent = 20;
	for (int step = 0; step < 20000; step++)
	{
		int i = random_below(COUNT_OF(refs));

		if (refs[i] != ARENA_NULL)
		{
			const uint8_t *bytes = arena_at(&world_read(world)->arena, refs[i]);

			CHECK(bytes[0] == i && memcmp(bytes, bytes + 1, sizes[i] - 1) == 0);
			arena_free(arena, refs[i]);
			live -= sizes[i];
		}
		sizes[i] = (size_t) random_magnitude(0, 5);
		refs[i] = arena_alloc(arena, sizes[i]);
		if (refs[i] != ARENA_NULL)
		{
			CHECK(arena_round(sizes[i]) >= sizes[i]);
			sizes[i] = arena_round(sizes[i]);
			memset(arena_at(arena, refs[i]), i, sizes[i]);
			live += sizes[i];
		}
		CHECK(world->state.arena.live_bytes == live);
	}
	host_failure_percent = 0;
	world_destroy(world);
}

/* Long motions do not take a chunk number each, once those are getting scarce. */
static void
large_objects_come_to_share_chunks(void)
{
	static const size_t sizes[] = {17000, 100000, 200000,
								   MOTION_MAX_POINTS * sizeof(Waypoint) + 128};
	static ArenaRef		refs[ARENA_MANY_CHUNKS + 120];
	ArenaState			state = {0};
	Arena				arena = {.state = &state, .host = &world_host};

	for (unsigned i = 0; i < ARENA_MANY_CHUNKS; i++)
		refs[i] = arena_alloc(&arena, sizes[0]);
	CHECK(state.nchunks == ARENA_MANY_CHUNKS);
	for (unsigned i = ARENA_MANY_CHUNKS; i < COUNT_OF(refs); i++)
	{
		size_t size = sizes[i % COUNT_OF(sizes)];

		refs[i] = arena_alloc(&arena, size);
		CHECK(arena_holds(&arena, refs[i], size));
		memset(arena_at(&arena, refs[i]), 0xff, size);
	}
	CHECK(state.nchunks <= ARENA_MANY_CHUNKS + 40);

	for (unsigned i = 0; i < COUNT_OF(refs); i++)
	{
		CHECK(!arena_is_stray(&arena, refs[i]));
		arena_free(&arena, refs[i]);
	}
	CHECK(state.nchunks == 0 && state.reserved_bytes == 0);
	arena_detach(&arena);
}

static void
sound_after_every_change(void)
{
	for (int terrain = 0; terrain < TERRAINS; terrain++)
	{
		World *world = world_create(terrain_numbered(terrain), 60, terrain % 8,
									random_below(2) ? 0 : 1024, false);

		world->nplanes = 1 + random_below(3);
		for (int step = 0; step < 200; step++)
		{
			world_stir(world, 1);
			CHECK(forest_tend(&world->writer, 1));
			world_check(world);
		}
		world_destroy(world);
	}
}

/* Objects stay readable in a view that lags by any number of changes to the chunks. */
static void
views_catch_up(void)
{
	World	*world = world_create(terrain_numbered(0), 1, 0, 0, false);
	Arena	*arena = &world->writer.arena;
	ArenaRef refs[200] = {ARENA_NULL};

	for (int round = 0; round < 300; round++)
	{
		int changes = 1 + random_below(round % 2 ? 5 : 60);

		for (int step = 0; step < changes; step++)
		{
			int i = random_below(COUNT_OF(refs));

			if (refs[i] != ARENA_NULL)
				arena_free(arena, refs[i]);
			refs[i] = arena_alloc(arena, 20000);
		}
		host_unmapped = world->state.arena.chunks;
		CHECK(!arena_refresh(&world->reader.arena));
		host_unmapped = 0;
		host_lookups = 0;
		(void) world_read(world);
		CHECK(changes > 5 || host_lookups <= changes);
		for (int i = 0; i < COUNT_OF(refs); i++)
			CHECK(refs[i] == ARENA_NULL ||
				  arena_at(&world->reader.arena, refs[i]) == arena_at(arena, refs[i]));
	}
	world_destroy(world);
}

static void
chunks_are_freed_later(void)
{
	World	  *world = world_create(terrain_numbered(0), 2000, 0, 0, false);
	ArenaState taken;
	size_t	   bytes;

	world_fill(world, 0, world->capacity);
	(void) world_read(world);
	bytes = host_bytes;
	forest_take_chunks(&world->writer, &taken);
	CHECK(world->state.count == 0 && world->state.arena.reserved_bytes == 0 &&
		  host_bytes == bytes);

	forest_init(&world->writer, ENTRY_STAMP, 0, false);
	world_fill(world, 0, world->capacity);
	host_unmapped = taken.chunks;
	CHECK(!arena_clear(&taken, &world_host) && taken.reserved_bytes == bytes);
	host_unmapped = 0;
	CHECK(arena_clear(&taken, &world_host) && taken.reserved_bytes == 0);
	world_destroy(world);
}

static void
a_field_costs_only_its_own_size(void)
{
	for (unsigned fields = 0; fields <= ALL_FIELDS; fields++)
		CHECK(entry_size(fields) == 64U + 8 * __builtin_popcount(fields));
}

/* Planes come and go between calls, enough to split and merge their table. */
static void
planes_are_listed_once(void)
{
	enum
	{
		LASTING = 300,
		PLANES = 4000
	};
	World		*world = world_create(terrain_numbered(0), PLANES, 0, 0, false);
	PlaneListing listing = {0};
	PlaneFacts	 facts;
	int			 times[PLANES] = {0};
	int			 merges = 0;

	for (int step = 0;
		 step == 0 || forest_next_plane(world_read(world), &listing, &facts); step++)
	{
		int depth = world->state.names.depth;

		if (step > 0)
		{
			char name[GEOM_MAX_PLANE_NAME + 1] = {0};

			memcpy(name, facts.name.bytes, facts.name.length);
			times[strtol(name + 1, NULL, 10)]++;
			CHECK(facts.count == 1 && facts.bytes > sizeof(Entry) && facts.bytes < 400);
		}
		for (int number = step > 0 ? LASTING : 0; number < PLANES && step % 100 == 0;
			 number++)
		{
			ForestRow row = world_row(world, number);

			row.plane = plane_named(number);
			CHECK(world_put(world, number, row));
		}
		if (step % 100 == 50)
			world_remove(world, LASTING, PLANES);
		(void) world_tend(world);
		merges += world->state.names.depth < depth;
	}
	for (int number = 0; number < PLANES; number++)
		CHECK(number < LASTING ? times[number] == 1 : times[number] <= 1);
	CHECK(merges > 2);
	world_destroy(world);
}

/* The frame covers nine in ten, and its cells are neither crowded nor nearly empty. */
static void
check_frame(World *world)
{
	const Plane *plane = world_plane(world, 0);
	const Tree	*tree = plane_main_tree(&world->reader, plane);
	int			 inside = 0;
	int			 lonely = 0;
	int			 crowded = 0;

	for (int number = 0; number < world->capacity; number++)
	{
		const double   *pos = world->rows[number].entry.pos;
		const TreeNode *leaf =
			tree_find(&world->reader.arena, tree, frame_leaf(&tree->frame, pos));
		uint32_t mates = leaf->u.leaf.has_nests ? LEAF_MAX_MARKS : leaf->u.leaf.count;

		inside += frame_classify(&tree->frame, pos) == FRAME_INSIDE;
		lonely += mates < 3;
		crowded += mates > 400;
	}
	CHECK(inside >= 0.9 * world->capacity);
	CHECK(lonely < world->capacity / 2 && crowded < world->capacity / 2);
}

static void
frames_fit_the_world(void)
{
	static const Terrain terrains[] = {
		{LAND_UNIFORM, 0, 1000},  {LAND_CLUSTERED, 0, 1000}, {LAND_FLAT, 0, 1000},
		{LAND_FLAT, 0, 1e9},	  {LAND_UNIFORM, 0, 1e-6},	 {LAND_FLAT, 1e9, 100},
		{LAND_OUTLIERS, 0, 1000}, {LAND_LINE, 0, 1e150}};
	World *roaming = NULL;

	for (int i = 0; i < 2 * COUNT_OF(terrains); i++)
	{
		World *world = world_create(terrains[i / 2], 5000, 0, 0, i % 2);

		world_fill(world, 0, world->capacity);
		world->state.loading = false;
		CHECK(forest_tend(&world->writer, INT64_MAX));
		check_frame(world);
		world_destroy(world);
	}

	roaming = world_create(terrains[0], 3000, 0, 0, false);
	for (int i = 0; i < COUNT_OF(terrains); i++)
	{
		roaming->terrain = terrains[i];
		world_fill(roaming, 0, roaming->capacity);
		world_fill(roaming, 0, roaming->capacity);
		check_frame(roaming);
	}
	world_destroy(roaming);
}

/* What may stay in an empty forest: the directory of its blocks. */
static void
check_memory_returns(World *world, size_t bytes_per_row)
{
	const ArenaState *arena = &world->state.arena;
	size_t			  first;

	world_fill(world, 0, world->capacity);
	first = arena->live_bytes;
	CHECK(first < bytes_per_row * world->capacity);
	for (int round = 0; round < 2; round++)
		world_fill(world, 0, world->capacity);
	CHECK(arena->live_bytes < 1.5 * first && arena->reserved_bytes < 3 * first);
	world_check(world);

	world_remove(world, 0, world->capacity);
	(void) world_tend(world);
	CHECK(world->state.nplanes == 0);
	CHECK(arena->live_bytes <= 256);
	CHECK(arena->reserved_bytes < first / 2);
	world_destroy(world);
}

static void
memory_follows_the_rows(void)
{
	Terrain one_point = {LAND_UNIFORM, 5, 0};
	World  *world;

	check_memory_returns(world_create(terrain_numbered(0), 20000, 0, 0, false), 100);
	check_memory_returns(world_create(one_point, 20000, ALL_FIELDS, 0, false), 130);

	world = world_create(terrain_numbered(0), 20000, 0, 0, false);
	world->nplanes = 1000;
	check_memory_returns(world, 250);
}

int
main(void)
{
	RUN(cells_never_wrap_or_run_backward);
	RUN(arena_objects_stay_apart);
	RUN(large_objects_come_to_share_chunks);
	RUN(sound_after_every_change);
	RUN(views_catch_up);
	RUN(chunks_are_freed_later);
	RUN(a_field_costs_only_its_own_size);
	RUN(planes_are_listed_once);
	RUN(frames_fit_the_world);
	RUN(memory_follows_the_rows);
	return check_done();
}
