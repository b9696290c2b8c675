/*
 * bsp_build.c
 *		Build a BSP tree, choosing each split by the surface area heuristic (SAH).
 *
 * A random ray enters a cell with a chance in proportion to the cell's surface
 * area.  So a split costs one step, plus each side's faces weighted by that
 * side's area, and a cell stays a leaf when no split beats testing its faces.
 * The candidates are the bounds of the faces, or of a sample of them.
 *
 * Faces that cross a split are listed on both sides, which could make a tree
 * quadratic.  So each subtree has a budget of bytes, and becomes a leaf rather
 * than exceed it.  With the limit on depth, that bounds the build's time too.
 */
#include <string.h>

#include "core/base/contract.h"
#include "core/bsp/bsp_part.h"

/* What a node, and a further split in it, cost a ray, where a face costs 1. */
#define NODE_COST 2.0
#define SPLIT_COST 0.5

#define SAMPLE_SIZE 128

typedef struct Builder
{
	const Host	  *host;
	const BspFace *faces;
	BspFrame	   frame;
	BspNode		  *nodes;
	size_t		   nnodes;
	size_t		   nodes_capacity;
	uint32_t	  *refs;
	size_t		   nrefs;
	size_t		   refs_capacity;
} Builder;

/* The search for one cell's split. */
typedef struct Choice
{
	const GeomBox *cell;
	double		   scale;	/* makes the cell's edges add up to 1 */
	double		   edge[3]; /* scaled, so that areas cannot overflow */
	double		   cost;	/* of the best split, in faces times area */
	BspSplit	   split;
} Choice;

/* Where parts start and end on one axis.  Each array is sorted, up to an infinity. */
typedef struct Events
{
	double starts[SAMPLE_SIZE + 1];
	double ends[SAMPLE_SIZE + 1];
	double flats[SAMPLE_SIZE + 1]; /* parts with no thickness */
} Events;

/* Order faces by id, and then by their corners. */
int
bsp_face_compare(const BspFace *a, const BspFace *b)
{
	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return face_compare(&a->face, &b->face);
}

/*
 * Sort the values, and put an infinity after them.  This is Shell's sort, which on so
 * few values is much faster than qsort().
 */
static void
sort_and_end(double *values, int count)
{
	static const int gaps[] = {23, 10, 4, 1};

	CORE_ASSERT(count <= SAMPLE_SIZE);

	for (int g = count > 16 ? 0 : 3; g < 4; g++)
	{
		for (int i = gaps[g]; i < count; i++)
		{
			double value = values[i];
			int	   j = i;

			for (; j >= gaps[g] && values[j - gaps[g]] > value; j -= gaps[g])
				values[j] = values[j - gaps[g]];
			values[j] = value;
		}
	}
	values[count] = INFINITY;
}

/*
 * Point at up to SAMPLE_SIZE of the parts, and return how many.  The sample is evenly
 * spread, with some jitter so that it cannot fall in step with a regular mesh.
 */
static int
take_sample(const BspParts *parts, const BspPart *sample[SAMPLE_SIZE])
{
	if (parts->count <= SAMPLE_SIZE)
	{
		for (uint32_t i = 0; i < parts->count; i++)
			sample[i] = &parts->part[i];
		return (int) parts->count;
	}
	for (uint32_t i = 0; i < SAMPLE_SIZE; i++)
		sample[i] = &parts->part[(uint64_t) i * parts->count / SAMPLE_SIZE +
								 (i * 0x9e3779b9U >> 8) % (parts->count / SAMPLE_SIZE)];
	return SAMPLE_SIZE;
}

/*
 * Choose the origin and the scale in which cells are stored.  They are medians, so that
 * a few stray faces cannot blur the cells of all the others.
 */
static BspFrame
choose_frame(const BspParts *parts)
{
	const BspPart *sample[SAMPLE_SIZE];
	int			   count = take_sample(parts, sample);
	double		   values[SAMPLE_SIZE + 1];
	double		   sizes[SAMPLE_SIZE + 1] = {0};
	BspFrame	   frame = {{0, 0, 0}, 1};

	if (count == 0)
		return frame;
	for (int axis = 0; axis < 3; axis++)
	{
		for (int i = 0; i < count; i++)
		{
			values[i] = sample[i]->box.lo[axis];
			sizes[i] += sample[i]->box.hi[axis] - values[i];
		}
		sort_and_end(values, count);
		frame.origin[axis] = values[count / 2];
	}
	sort_and_end(sizes, count);
	frame.scale = 1 / (sizes[count / 2] + 0x1p-1000);
	return frame;
}

/*
 * Keep a split if its SAH cost is the lowest so far.  The last three arguments are the
 * numbers of parts behind it, in front of it, and lying in it.
 */
static inline void
consider(Choice *choice, BspSplit split, double back, double front, double flat)
{
	double u = choice->edge[(split.axis + 1) % 3];
	double v = choice->edge[(split.axis + 2) % 3];
	double behind = (split.position - choice->cell->lo[split.axis]) * choice->scale;
	double ahead = (choice->cell->hi[split.axis] - split.position) * choice->scale;
	double cost;

	if (bsp_thinner_side(choice->cell, split) == BSP_BACK)
		back += flat;
	else
		front += flat;

	/* Cutting off nothing at all is no progress. */
	if ((behind == 0 && back == 0) || (ahead == 0 && front == 0) ||
		(behind == 0 && ahead == 0))
		return;

	cost = back * (u * v + behind * (u + v)) + front * (u * v + ahead * (u + v));
	if (cost < choice->cost)
	{
		choice->cost = cost;
		choice->split = split;
	}
}

/*
 * Consider every bound of the sampled parts on one axis.  Each stands for
 * weight parts.  A side that a mere sample misses is not taken to be empty.
 */
static void
consider_axis(Choice *choice, int axis, const BspPart *const *sample, int count,
			  double weight)
{
	Events events;
	double unseen = weight > 1 ? weight / 2 : 0;
	int	   thick = 0;
	int	   started = 0;
	int	   ended = 0;
	int	   passed = 0;

	for (int i = 0; i < count; i++)
	{
		const GeomBox *box = &sample[i]->box;

		events.flats[i - thick] = events.starts[thick] = box->lo[axis];
		events.ends[thick] = box->hi[axis];
		thick += box->lo[axis] < box->hi[axis];
	}
	sort_and_end(events.starts, thick);
	sort_and_end(events.ends, thick);
	sort_and_end(events.flats, count - thick);

	while (ended + passed < count)
	{
		BspSplit split = {axis, events.starts[started]};
		int		 back = started + passed;
		int		 flat = 0;

		if (events.ends[ended] < split.position)
			split.position = events.ends[ended];
		if (events.flats[passed] < split.position)
			split.position = events.flats[passed];

		while (events.starts[started] == split.position)
			started++;
		while (events.ends[ended] == split.position)
			ended++;
		for (; events.flats[passed] == split.position; passed++)
			flat++;
		if (unseen == 0 || flat > 0 ||
			(split.position > choice->cell->lo[axis] &&
			 split.position < choice->cell->hi[axis]))
			consider(choice, split, back * weight + unseen,
					 (count - ended - passed) * weight + unseen, flat * weight);
	}
}

/*
 * The cheapest split of these parts, or BSP_UNCUT if a leaf would be cheaper.  A ray
 * pays step to pass a split, where testing a face costs 1.
 */
static BspSplit
choose_split(const BspParts *parts, double step)
{
	const BspPart *sample[SAMPLE_SIZE];
	const GeomBox *cell = &parts->bounds;
	int			   count = take_sample(parts, sample);
	Choice		   choice = {.cell = cell, .split = {BSP_UNCUT, 0}};
	double		   girth = 0x1p-1000;

	if (count <= step || count < 2)
		return choice.split;

	for (int i = 0; i < 3; i++)
		girth += cell->hi[i] - cell->lo[i];
	choice.scale = 1 / girth;
	for (int i = 0; i < 3; i++)
		choice.edge[i] = (cell->hi[i] - cell->lo[i]) * choice.scale;
	choice.cost = (parts->count - step) *
				  (choice.edge[0] * choice.edge[1] + choice.edge[1] * choice.edge[2] +
				   choice.edge[2] * choice.edge[0]);

	for (int axis = 0; axis < 3; axis++)
		consider_axis(&choice, axis, sample, count, (double) parts->count / count);
	return choice.split;
}

static size_t
bytes_used(const Builder *builder)
{
	return builder->nnodes * sizeof(BspNode) + builder->nrefs * sizeof(uint32_t);
}

/* Add a leaf that lists the parts' faces, and release the parts. */
static BspLink
add_leaf(Builder *builder, BspParts parts)
{
	BspLink link = parts.count > 0 ? BSP_LEAF | (BspLink) builder->nrefs : BSP_EMPTY;

	builder->refs = host_reserve(builder->host, builder->refs, &builder->refs_capacity,
								 builder->nrefs + parts.count, sizeof(uint32_t));
	for (uint32_t i = 0; i < parts.count; i++)
		builder->refs[builder->nrefs++] =
			parts.part[i].face | (i + 1 == parts.count ? BSP_LAST : 0);
	builder->host->release(parts.part);
	return link;
}

/*
 * Choose a node's three splits, and deal the parts to its children, which the caller
 * must release.  Returns false, having dealt nothing, if the parts should be a leaf.
 */
static bool
plan_node(Builder *builder, const BspParts *parts, BspNode *node, BspParts child[4])
{
	BspSplit split[3] = {choose_split(parts, NODE_COST)};
	BspParts side[2];

	if (split[0].axis == BSP_UNCUT)
		return false;
	bsp_parts_split(parts, split[0], builder->faces, builder->host, side);
	for (size_t s = 0; s < 2; s++)
	{
		split[1 + s] = choose_split(&side[s], SPLIT_COST);
		bsp_parts_split(&side[s], split[1 + s], builder->faces, builder->host,
						&child[2 * s]);
		builder->host->release(side[s].part);
	}
	*node = bsp_node_make(&builder->frame, split, child);
	return true;
}

/*
 * Add a subtree for the parts, and release them.  Its nodes and lists take at most
 * budget bytes, which must be enough for one leaf with all the parts.
 */
static BspLink
add_subtree(Builder *builder, BspParts parts, int depth, size_t budget)
{
	size_t	 limit = bytes_used(builder) + budget;
	size_t	 index = builder->nnodes;
	uint64_t waiting = 0;
	BspNode	 node;
	BspParts child[4];

	CORE_ASSERT(depth <= BSP_MAX_DEPTH);
	CORE_ASSERT(budget >= parts.count * sizeof(uint32_t));

	if (depth == BSP_MAX_DEPTH || budget < sizeof(BspNode) ||
		!plan_node(builder, &parts, &node, child))
		return add_leaf(builder, parts);

	for (int c = 0; c < 4; c++)
		waiting += child[c].count;
	if (sizeof(BspNode) + waiting * sizeof(uint32_t) > budget)
	{
		for (int c = 0; c < 4; c++)
			builder->host->release(child[c].part);
		return add_leaf(builder, parts);
	}
	builder->host->release(parts.part);
	builder->nodes =
		host_reserve(builder->host, builder->nodes, &builder->nodes_capacity,
					 ++builder->nnodes, sizeof(BspNode));

	/* Each child gets its share of what the earlier ones have left. */
	for (int c = 0; c < 4; c++)
	{
		uint64_t left = limit - bytes_used(builder);
		uint64_t share = waiting > 0 ? left * child[c].count / waiting : 0;

		waiting -= child[c].count;
		node.child[c] = add_subtree(builder, child[c], depth + 1, (size_t) share);
	}
	builder->nodes[index] = node;
	return (BspLink) index;
}

/*
 * Copy the faces in the order that the leaves first list them, so that
 * neighbors in space are neighbors in memory.  Unlisted faces come last.
 */
static void
place_faces(Builder *builder, uint32_t count, BspFace *out)
{
	uint32_t *place = builder->host->resize(NULL, (count + 1) * sizeof(uint32_t));
	uint32_t  placed = 0;

	memset(place, 0xff, count * sizeof(uint32_t));
	for (size_t i = 0; i < builder->nrefs; i++)
	{
		uint32_t face = builder->refs[i] & ~BSP_LAST;

		host_poll_at(builder->host, i);
		if (place[face] == UINT32_MAX)
			place[face] = placed++;
		builder->refs[i] = place[face] | (builder->refs[i] & BSP_LAST);
	}
	for (uint32_t i = 0; i < count; i++)
	{
		host_poll_at(builder->host, i);
		out[place[i] == UINT32_MAX ? placed++ : place[i]] = builder->faces[i];
	}
	builder->host->release(place);
}

BspHeader *
bsp_build(const BspFace *faces, uint32_t count, const Host *host)
{
	Builder	   builder = {.host = host, .faces = faces};
	BspParts   parts = bsp_parts_of(faces, count, host);
	BspHeader  header = {.version = BSP_VERSION, .nfaces = count};
	BspHeader *image;
	BspFace	  *image_faces;
	BspNode	  *image_nodes;

	CORE_ASSERT(count <= BSP_MAX_FACES);

	builder.nodes =
		host_reserve(host, NULL, &builder.nodes_capacity, 0, sizeof(BspNode));
	header.frame = builder.frame = choose_frame(&parts);
	header.root =
		add_subtree(&builder, parts, 0, (size_t) count * BSP_TREE_BYTES_PER_FACE);
	CORE_ASSERT(bytes_used(&builder) <= (size_t) count * BSP_TREE_BYTES_PER_FACE);
	header.nnodes = (uint32_t) builder.nnodes;
	header.nrefs = (uint32_t) builder.nrefs;

	image = host->resize(NULL, bsp_size(&header));
	image_faces = (BspFace *) (image + 1);
	image_nodes = (BspNode *) (image_faces + count);
	*image = header;
	place_faces(&builder, count, image_faces);
	memcpy(image_nodes, builder.nodes, builder.nnodes * sizeof(BspNode));
	memcpy(image_nodes + builder.nnodes, builder.refs,
		   builder.nrefs * sizeof(uint32_t));
	image->checksum = bsp_checksum(image);

	host->release(builder.nodes);
	host->release(builder.refs);
	return image;
}
