/*
 * bsp_check.c
 *		Prove that an image is a tree that gives the right answers.
 *
 * The faces are dealt down the stored splits again, and each leaf must list
 * exactly those that arrive.  No count, index or depth is trusted.
 */
#include <string.h>

#include "core/bsp/bsp_part.h"

typedef struct Checker
{
	const Bsp *bsp;
	uint32_t   nodes;  /* met so far, which is the index of the next */
	uint32_t   refs;   /* likewise */
	uint32_t  *listed; /* for each face, the last leaf that listed it */
} Checker;

/*
 * Check that a leaf's list comes next in the image, and names exactly the parts' faces.
 */
static const char *
check_leaf(Checker *checker, BspLink link, BspParts parts)
{
	const Bsp *bsp = checker->bsp;
	uint32_t   ref = link == BSP_EMPTY ? BSP_LAST : 0;
	uint32_t   count = 0;

	if (link != BSP_EMPTY && link != (BSP_LEAF | checker->refs))
		return "A leaf's list is out of place.";
	for (; !(ref & BSP_LAST); count++)
	{
		if (checker->refs == bsp->header->nrefs)
			return "A leaf's list has no end.";
		ref = bsp->refs[checker->refs++];
		if ((ref & ~BSP_LAST) >= bsp->header->nfaces)
			return "A leaf lists a face that does not exist.";
		checker->listed[ref & ~BSP_LAST] = link;
	}

	for (uint32_t i = 0; i < parts.count; i++)
	{
		if (count == 0 || checker->listed[parts.part[i].face] != link)
			return "A leaf lacks a face that reaches into it.";
	}
	return count == parts.count ? NULL : "A leaf lists a face that is not in it.";
}

/*
 * Check that a node comes next in the image, and that its splits are safe to deal by.
 */
static const char *
check_node(const Checker *checker, BspLink link, int depth)
{
	const BspNode *node;

	if (depth == BSP_MAX_DEPTH)
		return "The tree is too deep.";
	if (link != checker->nodes || link == checker->bsp->header->nnodes)
		return "A node is out of place.";
	node = &checker->bsp->nodes[link];
	for (int i = 0; i < 3; i++)
	{
		if (node->axis[i] > BSP_UNCUT ||
			!(fabs(node->position[i]) <= GEOM_MAX_COORDINATE))
			return "A node has an invalid split.";
	}
	return NULL;
}

/*
 * Deal the parts to a node's children, and release them.  Returns whether the node's
 * cells and order are those that the builder would store for these children.
 */
static bool
deal(const Bsp *bsp, const BspNode *node, BspParts parts, BspParts child[4])
{
	BspSplit split[3];
	BspParts side[2];
	BspNode	 expected;

	for (int i = 0; i < 3; i++)
		split[i] = (BspSplit){node->axis[i], node->position[i]};
	bsp_parts_split(&parts, split[0], bsp->faces, bsp->host, side);
	bsp->host->release(parts.part);
	for (size_t s = 0; s < 2; s++)
	{
		bsp_parts_split(&side[s], split[1 + s], bsp->faces, bsp->host, &child[2 * s]);
		bsp->host->release(side[s].part);
	}

	expected = bsp_node_make(&bsp->header->frame, split, child);
	memcpy(expected.child, node->child, sizeof(expected.child));
	return memcmp((const char *) &expected, (const char *) node, sizeof(BspNode)) == 0;
}

/* Check the subtree that should hold these parts, and release them. */
static const char *
check_subtree(Checker *checker, BspLink link, BspParts parts, int depth)
{
	const Bsp	  *bsp = checker->bsp;
	const BspNode *node;
	BspParts	   child[4];
	const char	  *damage = link & BSP_LEAF ? check_leaf(checker, link, parts)
											: check_node(checker, link, depth);

	if (damage != NULL || link & BSP_LEAF)
	{
		bsp->host->release(parts.part);
		return damage;
	}

	node = &bsp->nodes[checker->nodes++];
	if (!deal(bsp, node, parts, child))
		damage = "A node's cells do not fit its planes and faces.";
	for (int c = 0; c < 4; c++)
	{
		if (damage == NULL)
			damage = check_subtree(checker, node->child[c], child[c], depth + 1);
		else
			bsp->host->release(child[c].part);
	}
	return damage;
}

const char *
bsp_check(const Bsp *bsp)
{
	const BspHeader *header = bsp->header;
	const char		*damage = bsp_verify(bsp);
	Checker			 checker = {.bsp = bsp};
	BspParts		 parts;

	if (damage != NULL)
		return damage;
	for (uint32_t i = 0; i < header->nfaces; i++)
	{
		if (!face_is_valid(&bsp->faces[i].face))
			return "A face has an invalid coordinate or flag.";
	}

	for (int i = 0; i < 3; i++)
	{
		if (!(fabs(header->frame.origin[i]) <= GEOM_MAX_COORDINATE &&
			  header->frame.scale > 0 && isfinite(header->frame.scale)))
			return "The origin or the scale of the cells is invalid.";
	}

	parts = bsp_parts_of(bsp->faces, header->nfaces, bsp->host);
	checker.listed = bsp->host->resize(NULL, (header->nfaces + 1) * sizeof(uint32_t));
	memset(checker.listed, 0xff, header->nfaces * sizeof(uint32_t));
	damage = check_subtree(&checker, header->root, parts, 0);
	bsp->host->release(checker.listed);

	if (damage == NULL &&
		(checker.nodes != header->nnodes || checker.refs != header->nrefs))
		return "Some nodes or lists are not part of the tree.";
	return damage;
}
