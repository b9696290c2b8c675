/*
 * survey.c
 *		Drawing the samples from which a tree's frame is chosen, a few at a time.
 *
 * A survey tours a tree, and those nested in it, twice.  It uses stratified sampling:
 * one entry at random from each run of so many.  The tree may change between steps,
 * which can skew a sample, and so affect speed, but never an answer.
 */
#include "core/trees/survey.h"

#include <string.h>

#include "core/base/random.h"

/* The size of the first sample.  Small nested trees are many, and get a smaller one. */
#define MANY_POINTS 512
#define FEW_POINTS 128
#define SMALL_NEST_TOTAL 4096

/*
 * Where items are scattered over every order of magnitude, a frame that covers them
 * parts very few.  So from this depth on, a frame simply fits the most that it can.
 */
#define FREE_DEPTH 3

/* Passing a node costs about this fraction of what moving an entry does. */
#define NODES_PER_UNIT 4

#define DRAW_BATCH 32

/* One step's state.  Drawn marks wait, so that their cache misses overlap. */
typedef struct Drawing
{
	Survey	   *survey;
	int			count;
	const Mark *marks[DRAW_BATCH];
} Drawing;

static void
pick_next_draw(Survey *survey)
{
	survey->next_draw = survey->run_start +
						floor(survey->stride * 0x1p-32 * random_next(&survey->random));
}

static void
begin_pass(Survey *survey, double stride)
{
	survey->stride = greater(stride, 1);
	survey->run_start = 0;
	pick_next_draw(survey);
}

void
survey_begin(Survey *survey, const Tree *tree, uint64_t seed)
{
	memset(survey, 0, offsetof(Survey, study));
	survey->random = seed;
	survey->study.is_main = tree->depth == 0;
	survey->study.must_cover = tree->depth < FREE_DEPTH;
	survey->study.items = tree->total;
	survey->study.npoints = 0;
	begin_pass(survey,
			   (double) tree->total /
				   (tree->depth > 0 && tree->total <= SMALL_NEST_TOTAL ? FEW_POINTS
																	   : MANY_POINTS));
}

static void
take_entry(Survey *survey, const Entry *entry)
{
	ExtentStudy *study = &survey->study;

	if (survey->second_pass)
	{
		if (entry->xmax == 0 || !survey->skip_deleted)
			extent_meet(study, entry->pos);
	}
	else if (study->npoints + survey->ndeleted < EXTENT_MAX_POINTS)
		memcpy(study->points[entry->xmax == 0 ? study->npoints++
											  : EXTENT_MAX_POINTS - ++survey->ndeleted],
			   entry->pos, sizeof(entry->pos));
}

static void
take_drawn(Drawing *drawing, const Arena *arena)
{
	for (int i = 0; i < drawing->count; i++)
		prefetch(arena_at(arena, drawing->marks[i]->entry));
	for (int i = 0; i < drawing->count; i++)
		take_entry(drawing->survey, arena_at(arena, drawing->marks[i]->entry));
	drawing->count = 0;
}

static bool
draw_from_node(Tourist *tourist, ArenaRef tree, TreeNode *node)
{
	Drawing *drawing = tourist->context;
	Survey	*survey = drawing->survey;

	(void) tree;
	if (node_level(node->name) > 0)
		return true;
	while (survey->next_draw < node->u.leaf.count)
	{
		const Mark *mark =
			leaf_marks(tourist->arena, node) + (size_t) greater(survey->next_draw, 0);

		if (drawing->count == DRAW_BATCH)
			take_drawn(drawing, tourist->arena);
		prefetch(mark);
		drawing->marks[drawing->count++] = mark;
		tourist->budget -= NODES_PER_UNIT;
		survey->run_start += survey->stride;
		pick_next_draw(survey);
	}
	survey->run_start -= node->u.leaf.count;
	survey->next_draw -= node->u.leaf.count;
	return true;
}

/*
 * Deleted versions will soon be gone, so a main frame ignores them, unless a long
 * snapshot has left little else.  A nested tree counts them: they may be its crowd.
 */
static void
end_first_pass(Survey *survey)
{
	ExtentStudy *study = &survey->study;
	int			 drawn = study->npoints + survey->ndeleted;

	survey->skip_deleted = study->is_main && 4 * study->npoints > drawn;
	if (survey->skip_deleted)
		study->items *= (double) study->npoints / drawn;
	else
	{
		memmove(study->points + study->npoints,
				study->points + EXTENT_MAX_POINTS - survey->ndeleted,
				survey->ndeleted * sizeof(study->points[0]));
		study->npoints = drawn;
	}
}

/*
 * Go on with a survey, and charge the budget.  Returns whether it is finished.  Its
 * study is then ready for extent_revise(), unless it has no points.
 */
bool
survey_advance(Survey *survey, const Arena *arena, ArenaRef tree, int64_t *budget)
{
	int64_t allowed = (*budget < INT32_MAX ? *budget : INT32_MAX) * NODES_PER_UNIT;
	Drawing drawing = {.survey = survey};
	Tourist tourist = {.arena = arena,
					   .tour = &survey->tour,
					   .budget = allowed,
					   .visit = draw_from_node,
					   .context = &drawing,
					   .damage = DAMAGE_NONE};
	bool	toured = tour_tree(&tourist, tree) || tourist.damage != DAMAGE_NONE;

	take_drawn(&drawing, arena);
	*budget -= (allowed - tourist.budget) / NODES_PER_UNIT + 1;
	if (!toured || survey->second_pass)
		return toured;

	end_first_pass(survey);
	if (survey->study.npoints == 0)
		return true;
	extent_describe(&survey->study);
	*budget -= survey->study.npoints / 4;
	survey->second_pass = true;
	begin_pass(survey, survey->study.stride);
	return survey->study.nprobes == 0;
}
