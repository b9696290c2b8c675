/*
 * node_table_test.c
 *		The table of nodes against a plain array, as it grows and shrinks.
 */
#include "world.h"

#define NAMES 20000

static NodeName names[NAMES];
static bool		present[NAMES];

/* Returns whether there was room. */
static bool
toggle(Arena *arena, NodeTable *table, int i)
{
	TreeNode *node = table_find(arena, table, names[i]);

	CHECK(present[i] ? node != NULL && node->u.children == i + 1U : node == NULL);
	if (node != NULL)
		table_remove(arena, table, node);
	else if (table_reserve(arena, table, &names[i], 1))
		table_add(arena, table, names[i])->u.children = i + 1;
	else
		return false;
	present[i] = !present[i];
	return true;
}

static void
check_order(const Arena *arena, const NodeTable *table)
{
	uint32_t count = 0;

	for (const TreeNode *node = table_next_warily(arena, table, 0); node != NULL;
		 node = table_next_warily(arena, table, table_hash(node->name) + 1))
	{
		CHECK(present[node->u.children - 1] &&
			  table_find_warily(arena, table, node->name) == node);
		count++;
	}
	CHECK(count == table->count);
}

/* Fill and empty a table, and return its greatest depth. */
static int
check_tides(int count, bool summarized, size_t most_at_once)
{
	World	 *world = world_create(terrain_numbered(0), 1, 0, 0, false);
	Arena	 *arena = &world->writer.arena;
	NodeTable table = {.summarized = summarized};
	int		  depth = 0;

	for (int tide = 0; tide < 4; tide++)
	{
		host_failure_percent = tide < 2 ? 0 : 50;
		for (int i = 0; i < count; i++)
		{
			size_t before = world->state.arena.live_bytes;

			if (present[i] != (tide % 2 == 0))
				CHECK(toggle(arena, &table, i) || tide == 2);
			CHECK(world->state.arena.live_bytes <= before + most_at_once);
			if (tide % 2 == 1 && i == count - 500)
			{
				check_order(arena, &table);
				CHECK(world->state.arena.live_bytes < 256 * 1024);
			}
		}
		depth = table.depth > depth ? table.depth : depth;
	}
	host_failure_percent = 0;
	CHECK(table.count == 0 && world->state.arena.live_bytes == 0);
	world_destroy(world);
	return depth;
}

/* No addition takes more than one segment and a larger directory. */
static void
grows_by_segments(void)
{
	for (int i = 0; i < NAMES; i++)
		names[i] = node_name(0, 30000 + i % 150, 30000 + i / 150, 32768);
	CHECK(check_tides(NAMES, false, 12 * 1024) >= 6);
	CHECK(check_tides(NAMES, true, 12 * 1024) >= 7);
}

/* Names whose hashes share twelve leading bits do not get a directory that deep. */
static void
survives_chosen_names(void)
{
	NodeName name = 0;

	for (int i = 0; i < 2000; i++)
	{
		while (table_hash(++name) >> 52 != 0xabc)
			;
		names[i] = name;
	}
	CHECK(check_tides(2000, false, 256 * 1024) <= 8);
}

int
main(void)
{
	RUN(grows_by_segments);
	RUN(survives_chosen_names);
	return check_done();
}
