/*
 * validate_test.c
 *		Validation reports each kind of damage, and none that is not there.
 */
#include "world.h"

/* Validate in small steps.  steps, if not NULL, gets their number. */
static const char *
validate_slowly(World *world, long *steps)
{
	Validation	progress = {0};
	const char *report = NULL;
	long		count = 0;

	for (; !progress.done; count++)
		report =
			forest_validate_step(world_read(world), &progress, 1 + random_below(20));
	if (steps != NULL)
		*steps = count;
	return report;
}

/* Skip the checks of world_destroy(). */
static void
discard_world(World *world)
{
	forest_clear(&world->writer);
	memset(world->rows, 0, world->capacity * sizeof(ForestRow));
	world_destroy(world);
}

static void
each_kind_is_reported(void)
{
	static const Land lands[] = {LAND_FLAT, LAND_TOWNS, LAND_PILES};

	for (int kind = 0; kind < FOREST_DAMAGE_KINDS; kind++)
	{
		int inflicted = 0;

		for (int i = 0; i < 3 * COUNT_OF(lands); i++)
		{
			World *world = world_create(terrain_numbered(lands[i / 3]), 2000,
										ALL_FIELDS, i % 3 == 0 ? 1e8 : 0, i % 3 == 1);

			world_fill(world, 0, world->capacity);
			CHECK(validate_slowly(world, NULL) == NULL);
			if (forest_damage(&world->writer, kind))
			{
				const char *report = validate_slowly(world, NULL);

				if (!CHECK(report != NULL &&
						   strcmp(report, damage_description(kind)) == 0))
					printf("# kind %d: %s\n", kind, report != NULL ? report : "none");
				inflicted++;
			}
			discard_world(world);
		}
		CHECK(inflicted >= 3);
	}
}

static void
nothing_to_damage(void)
{
	World *world = world_create(terrain_numbered(0), 100, 0, 0, false);

	CHECK(!forest_damage(&world->writer, DAMAGE_CELL));
	world_fill(world, 0, world->capacity);
	CHECK(!forest_damage(&world->writer, DAMAGE_LEAF_SUMMARY));
	CHECK(!forest_damage(&world->writer, -1) &&
		  !forest_damage(&world->writer, FOREST_DAMAGE_KINDS));
	world_destroy(world);
}

/* Flip one bit at a time of a tree's links and counts.  The sanitizers judge. */
static void
wild_links_are_not_followed(void)
{
	World		*world = world_create(terrain_numbered(LAND_FLAT), 600, 0, 3e5, false);
	const Arena *arena = &world->writer.arena;
	Tree		*tree;
	int			 reported = 0;

	world_fill(world, 0, world->capacity);
	tree = tree_at(arena, world_plane(world, 0)->trees);
	CHECK(tree->table.depth > 0);
	for (int i = 0; i < 1000; i++)
	{
		const Entry *entry = &world->rows[random_below(world->capacity)].entry;
		TreeNode	*leaf = tree_get(arena, tree, frame_leaf(&tree->frame, entry->pos));
		void		*targets[] = {&leaf->u.leaf.marks,
								  &leaf->u.leaf.count,
								  &leaf_marks(arena, leaf)->entry,
								  &tree->next,
								  &tree->root,
								  &tree->table.directory,
								  &tree_get(arena, tree, tree->root)->u,
								  &world->state.tids.groups,
								  &tid_block(arena, &world->state.tids, 3)->elements};
		uint8_t *byte = (uint8_t *) targets[i % COUNT_OF(targets)] + random_below(4);
		uint8_t	 bit = (uint8_t) (1 << random_below(8));

		*byte ^= bit;
		reported += forest_validate(world_read(world)) != NULL;
		*byte ^= bit;
	}
	CHECK(reported > 950);
	world_destroy(world);
}

/* Between steps, anything happens: writes, tending, whole planes coming and going. */
static void
changes_are_not_damage(void)
{
	World *world = world_create(terrain_numbered(0), 3000, ALL_FIELDS, 0, false);
	Census census = {0};

	for (int round = 0; round < 60; round++)
	{
		Validation progress = {0};

		world->terrain = terrain_numbered(random_below(TERRAINS));
		world->nplanes = round % 5 == 4 ? 50 : 1;
		world_stir(world, 3000);
		while (!progress.done)
		{
			CHECK(forest_validate_step(world_read(world), &progress,
									   1 + random_below(200)) == NULL);
			if (random_below(50) == 0)
				world_remove(world, random_below(100), world->capacity);
			world_stir(world, random_below(60));
			CHECK(forest_tend(&world->writer, random_below(300)));
		}
		world_count(world, &census);
	}
	CHECK(census.nested[TREE_GRID] > 0 && census.draining[0] > 0);
	world_destroy(world);
}

/* No step gets through more than its budget and one leaf, even in a pile. */
static void
steps_are_small(void)
{
	World *world = world_create((Terrain){LAND_UNIFORM, 5, 0}, 50000, 0, 0, false);
	long   steps;

	world_fill(world, 0, world->capacity);
	CHECK(validate_slowly(world, &steps) == NULL && steps > world->capacity / 128);
	world_destroy(world);
}

int
main(void)
{
	RUN(each_kind_is_reported);
	RUN(nothing_to_damage);
	RUN(wild_links_are_not_followed);
	RUN(changes_are_not_damage);
	RUN(steps_are_small);
	return check_done();
}
