/*
 * bsp_check.c
 *		Prove that an image is a tree that gives the right answers.
 *
 * The faces are dealt down the stored planes again, and each leaf must list
 * exactly those that arrive.  No count, index or depth is trusted.
 */
#include <string.h>

#include "core/bsp_part.h"

typedef struct Checker
{
	const Bsp *bsp;
	uint32_t   nodes;	/* met so far, which is the index of the next */
	uint32_t   entries; /* likewise */
	uint32_t  *listed;	/* for each face, the last leaf that listed it */
} Checker;

static const char *
check_leaf(Checker *checker, BspLink link, BspParts parts)
{
	const Bsp *bsp = checker->bsp;
	uint32_t   entry = link == BSP_EMPTY ? BSP_LAST : 0;
	uint32_t   count = 0;

	if (link != BSP_EMPTY && BSP_INDEX(link) != checker->entries)
		return "A leaf's list is out of place.";
	for (; !(entry & BSP_LAST); count++)
	{
		if (checker->entries == bsp->header->nentries)
			return "A leaf's list has no end.";
		entry = bsp->entries[checker->entries++];
		if ((entry & ~BSP_LAST) >= bsp->header->nfaces)
			return "A leaf lists a face that does not exist.";
		checker->listed[entry & ~BSP_LAST] = link;
	}

	for (uint32_t i = 0; i < parts.count; i++)
	{
		if (count == 0 || checker->listed[parts.part[i].face] != link)
			return "A leaf lacks a face that reaches into it.";
	}
	return count == parts.count ? NULL : "A leaf lists a face that is not in it.";
}

static const char *
check_node(const Checker *checker, BspLink link, const GeomBox *cell, int depth)
{
	double position;

	if (depth == BSP_MAX_DEPTH)
		return "The tree is too deep.";
	if (BSP_INDEX(link) != checker->nodes ||
		checker->nodes == checker->bsp->header->nnodes)
		return "A node is out of place.";
	position = checker->bsp->nodes[checker->nodes].position;
	if (!(position >= cell->lo[BSP_KIND(link)] && position <= cell->hi[BSP_KIND(link)]))
		return "A node's plane is outside its cell.";
	return NULL;
}

/* Releases parts. */
static const char *
check_subtree(Checker *checker, BspLink link, BspParts parts, const GeomBox *cell,
			  int depth)
{
	const Bsp	  *bsp = checker->bsp;
	const BspNode *node;
	BspPlane	   plane;
	BspParts	   side[2];
	const char	  *fault = BSP_KIND(link) == BSP_LEAF
							   ? check_leaf(checker, link, parts)
							   : check_node(checker, link, cell, depth);

	if (fault != NULL || BSP_KIND(link) == BSP_LEAF)
	{
		bsp->host->release(parts.part);
		return fault;
	}

	node = &bsp->nodes[checker->nodes++];
	plane = (BspPlane){BSP_KIND(link), node->position};
	bsp_parts_split(parts, plane, cell, bsp->faces, bsp->host, side);
	bsp->host->release(parts.part);
	for (int s = 0; s < 2; s++)
	{
		GeomBox half = bsp_side_cell(cell, plane, s);

		if (fault == NULL)
			fault = check_subtree(checker, node->side[s], side[s], &half, depth + 1);
		else
			bsp->host->release(side[s].part);
	}
	return fault;
}

static bool
bounds_fit(const GeomBox *bounds, BspParts parts)
{
	GeomBox used = parts.count > 0 ? bsp_parts_bounds(parts) : (GeomBox){{0}, {0}};

	for (int i = 0; i < 3; i++)
	{
		if (bounds->lo[i] != used.lo[i] || bounds->hi[i] != used.hi[i])
			return false;
	}
	return true;
}

const char *
bsp_check(const Bsp *bsp)
{
	const BspHeader *header = bsp->header;
	const char		*fault = bsp_verify(bsp);
	Checker			 checker = {.bsp = bsp};
	BspParts		 parts;

	if (fault != NULL)
		return fault;
	for (uint32_t i = 0; i < header->nfaces; i++)
	{
		if (!face_is_valid(&bsp->faces[i].face))
			return "A face has an invalid coordinate or flag.";
	}

	parts = bsp_parts_of(bsp->faces, header->nfaces, bsp->host);
	if (!bounds_fit(&header->bounds, parts))
	{
		bsp->host->release(parts.part);
		return "The bounds are not those of the faces.";
	}

	checker.listed = bsp->host->resize(NULL, (header->nfaces + 1) * sizeof(uint32_t));
	memset(checker.listed, 0xff, header->nfaces * sizeof(uint32_t));
	fault = check_subtree(&checker, header->root, parts, &header->bounds, 0);
	bsp->host->release(checker.listed);

	if (fault == NULL &&
		(checker.nodes != header->nnodes || checker.entries != header->nentries))
		return "Some nodes or lists are not part of the tree.";
	return fault;
}
