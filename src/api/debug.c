/*
 * debug.c
 *		Showing one plane's tree: as text, and as counts of outliers.
 *
 * Each shows the rows that the caller's snapshot sees, and the nodes that they
 * are in.  A plane with no such row does not exist for the caller.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/call.h"

/* Start a query for the whole plane that the arguments (plane, map) name. */
static void
open_plane(Call *call, FunctionCallInfo fcinfo)
{
	call_begin(call, fcinfo, QUERY_FILED, 0);
	call_set_plane(call, 0);
	call_open_map(call, 1);
}

/* The node of this level that holds a leaf. */
static NodeName
ancestor(NodeName leaf, int level)
{
	while (node_level(leaf) < level)
		leaf = node_parent(leaf);
	return leaf;
}

/* planemap_debug(plane, map): a line for each node of an even level, depth first. */
PG_FUNCTION_INFO_V1(planemap_debug);
Datum
planemap_debug(PG_FUNCTION_ARGS)
{
	Call		   call;
	StringInfoData out;
	NodeName	   previous = 0;

	open_plane(&call, fcinfo);
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	call_search(&call);
	hits_sort_by_leaf(&call.search);

	initStringInfo(&out);
	appendStringInfoString(&out, call.search.count > 0 ? "|L8:root" : "no such plane");
	for (size_t i = 0; i < call.search.count; i++)
	{
		const Hit *hit = &call.search.hits[i];
		NodeName   leaf = frame_leaf(&call.search.frame, hit->pos);

		CHECK_FOR_INTERRUPTS();
		for (int level = NODE_ROOT_LEVEL - 2; level >= 0; level -= 2)
		{
			NodeName node = ancestor(leaf, level);
			int		 digits = 4 - level / 2;

			if (i == 0 || node != ancestor(previous, level))
				appendStringInfo(&out, "\n|%*sL%d:%0*x,%0*x,%0*x",
								 NODE_ROOT_LEVEL - level, "", level, digits,
								 node_axis(node, 0), digits, node_axis(node, 1), digits,
								 node_axis(node, 2));
		}
		appendStringInfo(&out, "%c%lld", i > 0 && leaf == previous ? ',' : ' ',
						 (long long) hit->id);
		previous = leaf;
	}
	PG_RETURN_TEXT_P(cstring_to_text_with_len(out.data, out.len));
}

/* planemap_outliers(plane, map) */
PG_FUNCTION_INFO_V1(planemap_outliers);
Datum
planemap_outliers(PG_FUNCTION_ARGS)
{
	Call   call;
	size_t counts[FRAME_CLASSES];

	open_plane(&call, fcinfo);
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	call_search(&call);
	if (call.search.count == 0)
		PG_RETURN_TEXT_P(cstring_to_text("no such plane"));

	hits_classify(&call.search, counts);
	PG_RETURN_TEXT_P(
		cstring_to_text(psprintf("total:%zu justout:%zu wayout:%zu", call.search.count,
								 counts[FRAME_JUST_OUT], counts[FRAME_WAY_OUT])));
}
