/*
 * quickselect.c
 *		Hoare's quickselect, over records that are ordered by one double in each.
 */
#include "core/base/quickselect.h"

#include <stdint.h>
#include <string.h>

#include "core/base/contract.h"
#include "core/base/random.h"

static inline double
value_at(const char *values, ptrdiff_t index, size_t width)
{
	double value;

	memcpy(&value, values + (size_t) index * width, sizeof(value));
	return value;
}

static inline void
swap_records(char *a, char *b, size_t width)
{
	for (size_t i = 0; i < width; i += sizeof(uint64_t))
	{
		uint64_t word;

		memcpy(&word, a + i, sizeof(word));
		memcpy(a + i, b + i, sizeof(word));
		memcpy(b + i, &word, sizeof(word));
	}
}

/*
 * Put the record of this rank where sorting would put it, with no greater value before
 * it and no lesser one after.  Each record has width bytes, a multiple of 8, and its
 * value is value_offset bytes in.  No value may be NaN.
 *
 * Pivots are random, so the expected time is linear in any order of input.
 */
void
select_rank(void *base, size_t count, size_t width, size_t value_offset, size_t rank)
{
	char	   *records = base;
	const char *values = records + value_offset;
	ptrdiff_t	first = 0;
	ptrdiff_t	last = (ptrdiff_t) count - 1;
	uint64_t	random = count;

	CORE_ASSERT(width % sizeof(uint64_t) == 0);
	CORE_ASSERT(value_offset + sizeof(double) <= width);
	CORE_ASSERT(rank < count || count == 0);

	while (first < last)
	{
		ptrdiff_t left = first;
		ptrdiff_t right = last;
		double	  pivot;

		pivot = value_at(
			values,
			first + (ptrdiff_t) (random_next(&random) * (uint64_t) (last - first + 1) >>
								 32),
			width);
		while (left <= right)
		{
			while (value_at(values, left, width) < pivot)
				left++;
			while (value_at(values, right, width) > pivot)
				right--;
			if (left <= right)
				swap_records(records + (size_t) left++ * width,
							 records + (size_t) right-- * width, width);
		}
		if ((ptrdiff_t) rank <= right)
			last = right;
		else if ((ptrdiff_t) rank >= left)
			first = left;
		else
			break;
	}
}
