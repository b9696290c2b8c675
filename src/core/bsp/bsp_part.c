/*
 * bsp_part.c
 *		How faces are dealt to cells.
 *
 * A part that only touches the split goes to one side, since that side's cell
 * includes the split.  One that crosses it gets a smaller box on each side, so
 * a long slanted face does not land in every cell of its bounding box.
 */
#include "core/bsp/bsp_part.h"

#include "core/base/contract.h"

/* An empty array with room for so many parts.  It does not grow. */
static BspParts
no_parts(size_t room, const Host *host)
{
	return (BspParts){host->resize(NULL, (room + 1) * sizeof(BspPart)), 0,
					  geom_box_empty()};
}

static inline void
add_part(BspParts *parts, const BspPart *part)
{
	parts->part[parts->count++] = *part;
	geom_box_extend(&parts->bounds, part->box.lo, part->box.hi);
}

/*
 * Make one part for each face that can block anything.  The caller releases the array.
 */
BspParts
bsp_parts_of(const BspFace *faces, uint32_t count, const Host *host)
{
	BspParts parts = no_parts(count, host);

	for (uint32_t i = 0; i < count; i++)
	{
		const Face *face = &faces[i].face;
		BspPart		part = {geom_box_empty(), i};

		host_poll_at(host, i);
		for (int c = 0; c < 3; c++)
			geom_box_extend(&part.box, face->corner[c], face->corner[c]);
		if (face_has_area(face))
			add_part(&parts, &part);
	}
	return parts;
}

/* A box around the point where the edge from p to q crosses the split. */
static GeomBox
edge_crossing(const double p[3], const double q[3], BspSplit split)
{
	double	t = (split.position - p[split.axis]) / (q[split.axis] - p[split.axis]);
	GeomBox box;

	for (int i = 0; i < 3; i++)
	{
		double value = p[i] + t * (q[i] - p[i]);

		/* Six roundings, each within 2^-53 of |p| + |q|, and an underflow. */
		double error = (fabs(p[i]) + fabs(q[i])) * 0x1p-49 + 0x1p-1022;

		box.lo[i] = greater(value - error, lesser(p[i], q[i]));
		box.hi[i] = lesser(value + error, greater(p[i], q[i]));
	}
	box.lo[split.axis] = box.hi[split.axis] = split.position;
	return box;
}

/* Set a box around the piece of a face that lies on each side of a split. */
static void
cut_face(const Face *face, BspSplit split, GeomBox half[2])
{
	half[BSP_BACK] = half[BSP_FRONT] = geom_box_empty();
	for (int c = 0; c < 3; c++)
	{
		const double *p = face->corner[c];
		const double *q = face->corner[(c + 1) % 3];

		if (p[split.axis] <= split.position)
			geom_box_extend(&half[BSP_BACK], p, p);
		if (p[split.axis] >= split.position)
			geom_box_extend(&half[BSP_FRONT], p, p);
		if (lesser(p[split.axis], q[split.axis]) < split.position &&
			greater(p[split.axis], q[split.axis]) > split.position)
		{
			GeomBox crossing = edge_crossing(p, q, split);

			geom_box_extend(&half[BSP_BACK], crossing.lo, crossing.hi);
			geom_box_extend(&half[BSP_FRONT], crossing.lo, crossing.hi);
		}
	}
}

/* Add the piece of a part that lies within a box, if there is any. */
static void
add_within(BspParts *parts, BspPart part, const GeomBox *box)
{
	for (int i = 0; i < 3; i++)
	{
		part.box.lo[i] = greater(part.box.lo[i], box->lo[i]);
		part.box.hi[i] = lesser(part.box.hi[i], box->hi[i]);
		if (part.box.lo[i] > part.box.hi[i])
			return;
	}
	add_part(parts, &part);
}

/* Deal a cell's parts to the sides of a split.  The caller releases both arrays. */
void
bsp_parts_split(const BspParts *parts, BspSplit split, const BspFace *faces,
				const Host *host, BspParts side[2])
{
	size_t room[2] = {0, 0};
	int	   thinner;

	CORE_ASSERT(split.axis >= 0 && split.axis <= BSP_UNCUT);

	host->poll();
	if (split.axis == BSP_UNCUT)
	{
		side[BSP_BACK] = no_parts(parts->count, host);
		side[BSP_FRONT] = no_parts(0, host);
		for (uint32_t i = 0; i < parts->count; i++)
			add_part(&side[BSP_BACK], &parts->part[i]);
		return;
	}

	for (uint32_t i = 0; i < parts->count; i++)
	{
		room[BSP_BACK] += parts->part[i].box.lo[split.axis] <= split.position;
		room[BSP_FRONT] += parts->part[i].box.hi[split.axis] >= split.position;
	}
	for (int s = 0; s < 2; s++)
		side[s] = no_parts(room[s], host);

	thinner = bsp_thinner_side(&parts->bounds, split);
	for (uint32_t i = 0; i < parts->count; i++)
	{
		const BspPart *part = &parts->part[i];
		bool		   back = part->box.lo[split.axis] < split.position;
		bool		   front = part->box.hi[split.axis] > split.position;

		host_poll_at(host, i);
		if (back && front)
		{
			GeomBox half[2];

			cut_face(&faces[part->face].face, split, half);
			for (int s = 0; s < 2; s++)
				add_within(&side[s], *part, &half[s]);
		}
		else
			add_part(&side[back || front ? front : thinner], part);
	}
}

/*
 * The side of a split that a ray meets first.  Bit i of the ray's octant is set if it
 * runs down axis i, and so starts in front.
 */
static int
near_side(BspSplit split, int octant)
{
	return octant >> split.axis & 1;
}

/* Make the node that has these splits and children.  The caller sets its links. */
BspNode
bsp_node_make(const BspFrame *frame, const BspSplit split[3], const BspParts child[4])
{
	BspNode node = {.reserved = {0}};

	for (int i = 0; i < 3; i++)
	{
		node.axis[i] = (uint8_t) split[i].axis;
		node.position[i] = split[i].position;
		for (int c = 0; c < 4; c++)
		{
			node.cell[i][0][c] =
				bsp_round_down(bsp_in_frame(frame, i, child[c].bounds.lo[i]));
			node.cell[i][1][c] =
				bsp_round_up(bsp_in_frame(frame, i, child[c].bounds.hi[i]));
		}
	}

	for (int octant = 0; octant < 8; octant++)
	{
		for (int rank = 0; rank < 4; rank++)
		{
			int s = near_side(split[0], octant) ^ (rank < 2);
			int t = near_side(split[1 + s], octant) ^ (rank % 2 == 0);

			node.order[octant] |= (2 * s + t) << 2 * rank;
		}
	}
	return node;
}
