/*
 * sieve_test.c
 *		Every sieve against a test of each axis in turn.
 */
#include "check.h"
#include "core/search/sieve.h"

#define MOST_MARKS 70

/* Often on a border, where a borrow could spill into the next field. */
static uint32_t
random_code(void)
{
	uint32_t code = 0;

	for (int axis = 0; axis < 3; axis++)
		code = code << CODE_FIELD_BITS |
			   (random_below(4) == 0 ? random_below(2) * 511 : random_below(512));
	return code;
}

/* A corner that leans outward, so that a box holds a fair share of the marks. */
static uint32_t
random_corner(bool high)
{
	uint32_t a = random_code();
	uint32_t b = random_code();

	return high ? a | b : a & b;
}

/* The array is exactly as long as count, so that reading past it is caught. */
static Mark *
random_marks(int count)
{
	Mark *marks = malloc(count * sizeof(Mark));

	for (int i = 0; i < count; i++)
		marks[i] = (Mark){random_code(), (ArenaRef) random_bits()};
	return marks;
}

static void
check_boxes(const Sieve *sieve)
{
	for (int round = 0; round < 20000; round++)
	{
		int		 count = 1 + random_below(MOST_MARKS);
		Mark	*marks = random_marks(count);
		uint32_t low = random_corner(false);
		uint32_t high = random_corner(true);
		ArenaRef kept[MOST_MARKS + SIEVE_SLACK];
		int		 nkept = sieve->box(marks, count, low, high, kept);
		int		 expected = 0;

		for (int i = 0; i < count; i++)
		{
			bool inside = true;

			for (int axis = 0; axis < 3; axis++)
				inside &= code_axis(marks[i].code, axis) >= code_axis(low, axis) &&
						  code_axis(marks[i].code, axis) <= code_axis(high, axis);
			if (inside)
				CHECK(kept[expected++] == marks[i].entry);
		}
		CHECK(nkept == expected);
		free(marks);
	}
}

/* The steps between a mark and a shell's centre or, if the mark has extents, their boxes. */
static int
steps_apart(const Shell *shell, uint32_t code, int axis, bool loose)
{
	int step = (int) code_axis(code, axis);
	int extent = shell->extents[axis][step % 8];
	int lo = step / 8 * 8 - extent;
	int hi = step / 8 * 8 + 7 + extent;

	if (!loose)
		return step - shell->centre[axis];
	if (hi < shell->centre[axis])
		return shell->centre[axis] - hi;
	return lo > shell->centre[axis] + shell->size[axis]
			   ? lo - shell->centre[axis] - shell->size[axis]
			   : 0;
}

/* These gaps are whole numbers below 2^24, so a float holds them exactly. */
static void
check_shells(ShellSieve sieve, bool loose)
{
	for (int round = 0; round < 20000; round++)
	{
		int		 count = 1 + random_below(MOST_MARKS);
		Mark	*marks = random_marks(count);
		Shell	 shell = {.flat = random_below(2)};
		int		 exact[MOST_MARKS] = {0};
		ArenaRef kept[MOST_MARKS + SIEVE_SLACK];
		float	 gaps[MOST_MARKS + SIEVE_SLACK];
		int		 nkept;
		int		 expected = 0;

		for (int axis = 0; axis < (shell.flat ? 2 : 3); axis++)
		{
			shell.centre[axis] = random_below(1536) - 512;
			shell.size[axis] = random_below(2) * random_below(200);
			for (int units = 0; units < 8; units++)
				shell.extents[axis][units] = random_below(200);
			for (int i = 0; i < count; i++)
			{
				int steps = steps_apart(&shell, marks[i].code, axis, loose);

				exact[i] += steps * steps;
			}
		}
		shell.inner = random_below(2) ? -1 : (float) exact[random_below(count)];
		shell.outer = (float) exact[random_below(count)];

		nkept = sieve(marks, count, &shell, kept, gaps);
		for (int i = 0; i < count; i++)
		{
			if (exact[i] <= (int) shell.inner || exact[i] > (int) shell.outer)
				continue;
			CHECK(kept[expected] == marks[i].entry &&
				  gaps[expected] == (float) exact[i]);
			expected++;
		}
		CHECK(nkept == expected);
		free(marks);
	}
}

static void
portable_sieve(void)
{
	check_boxes(&sieve_portable);
	check_shells(sieve_portable.shell, false);
	check_shells(sieve_portable.loose, true);
}

static void
fastest_sieve(void)
{
	check_boxes(sieve_fastest());
	check_shells(sieve_fastest()->shell, false);
	check_shells(sieve_fastest()->loose, true);
}

static void
far_gaps_round_alike(void)
{
	for (int round = 0; round < 2000; round++)
	{
		Mark	*marks = random_marks(MOST_MARKS);
		Shell	 shell = {.inner = -1, .outer = INFINITY};
		ArenaRef kept[MOST_MARKS + SIEVE_SLACK];
		float	 gaps[2][MOST_MARKS + SIEVE_SLACK];

		for (int axis = 0; axis < 3; axis++)
			shell.centre[axis] = random_below(1 << 26) - (1 << 25);
		CHECK(sieve_portable.shell(marks, MOST_MARKS, &shell, kept, gaps[0]) ==
			  MOST_MARKS);
		CHECK(sieve_fastest()->shell(marks, MOST_MARKS, &shell, kept, gaps[1]) ==
			  MOST_MARKS);
		for (int i = 0; i < MOST_MARKS; i++)
			CHECK(gaps[0][i] == gaps[1][i]);
		free(marks);
	}
}

int
main(void)
{
	RUN(portable_sieve);
	RUN(fastest_sieve);
	RUN(far_gaps_round_alike);
	return check_done();
}
