/*
 * sieve.c
 *		Picking out the marks of a leaf that lie in a box or in a ball.
 *
 * These are a search's innermost loops.  They have no branch that depends on a
 * mark, and take eight marks at a time if the processor has AVX2.
 */
#include "core/search/sieve.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define HAVE_AVX2_SIEVE
#include <immintrin.h>
#endif

static int
box_portable(const Mark *marks, int count, uint32_t low, uint32_t high, ArenaRef *kept)
{
	int nkept = 0;

	for (int i = 0; i < count; i++)
	{
		kept[nkept] = marks[i].entry;
		nkept += code_between(marks[i].code, low, high);
	}
	return nkept;
}

static int
shell_portable(const Mark *marks, int count, const Shell *shell, ArenaRef *kept,
			   float *gaps)
{
	int nkept = 0;

	for (int i = 0; i < count; i++)
	{
		float gap = 0;

		for (int axis = 0; axis < (shell->flat ? 2 : 3); axis++)
		{
			float steps = (float) ((int32_t) code_axis(marks[i].code, axis) -
								   shell->centre[axis]);

			gap += steps * steps;
		}
		kept[nkept] = marks[i].entry;
		gaps[nkept] = gap;
		nkept += (gap > shell->inner) & (gap <= shell->outer);
	}
	return nkept;
}

static int
loose_portable(const Mark *marks, int count, const Shell *shell, ArenaRef *kept,
			   float *gaps)
{
	int nkept = 0;

	for (int i = 0; i < count; i++)
	{
		float gap = 0;

		for (int axis = 0; axis < (shell->flat ? 2 : 3); axis++)
		{
			uint32_t field = code_axis(marks[i].code, axis);
			int32_t	 below = shell->centre[axis] - (int32_t) (field | EXTENT_ANY);
			int32_t	 above = -below - (int32_t) EXTENT_ANY - shell->size[axis];
			int32_t	 apart = (below > above ? below : above) -
							shell->extents[axis][field & EXTENT_ANY];
			float steps = (float) (apart > 0 ? apart : 0);

			gap += steps * steps;
		}
		kept[nkept] = marks[i].entry;
		gaps[nkept] = gap;
		nkept += (gap > shell->inner) & (gap <= shell->outer);
	}
	return nkept;
}

const Sieve sieve_portable = {box_portable, shell_portable, loose_portable};

#ifdef HAVE_AVX2_SIEVE

#define AVX2 __attribute__((target("avx2,popcnt")))

/* For each set of lanes, their numbers in ascending order, a byte each. */
static uint64_t lanes_of[256];

/* Read up to eight marks.  Returns the lanes that got one. */
AVX2 static inline unsigned
load_marks(const Mark *marks, int count, __m256i *codes, __m256 *entries)
{
	__m256i limit = _mm256_set1_epi32(count);
	__m256	first = _mm256_maskload_ps(
		 (const float *) marks,
		 _mm256_cmpgt_epi32(limit, _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3)));
	__m256 second = _mm256_maskload_ps(
		(const float *) (marks + 4),
		_mm256_cmpgt_epi32(limit, _mm256_setr_epi32(4, 4, 5, 5, 6, 6, 7, 7)));
	__m256 even = _mm256_permute2f128_ps(first, second, 0x20);
	__m256 odd = _mm256_permute2f128_ps(first, second, 0x31);

	if (count > SIEVE_LOOKAHEAD)
		prefetch(marks + SIEVE_LOOKAHEAD);
	*codes = _mm256_castps_si256(_mm256_shuffle_ps(even, odd, _MM_SHUFFLE(2, 0, 2, 0)));
	*entries = _mm256_shuffle_ps(even, odd, _MM_SHUFFLE(3, 1, 3, 1));
	return (1U << (count < 8 ? count : 8)) - 1;
}

/* Write the values in these lanes side by side. */
AVX2 static inline void
store_lanes(void *to, __m256 values, unsigned lanes)
{
	__m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t) lanes_of[lanes]));

	_mm256_storeu_ps(to, _mm256_permutevar8x32_ps(values, order));
}

AVX2 static int
box_avx2(const Mark *marks, int count, uint32_t low, uint32_t high, ArenaRef *kept)
{
	__m256i guards = _mm256_set1_epi32(CODE_GUARDS);
	__m256i from = _mm256_set1_epi32((int32_t) (CODE_GUARDS - low));
	__m256i to = _mm256_set1_epi32((int32_t) (CODE_GUARDS + high));
	int		nkept = 0;

	for (int i = 0; i < count; i += 8)
	{
		__m256i	 codes;
		__m256	 entries;
		unsigned lanes = load_marks(marks + i, count - i, &codes, &entries);
		__m256i	 unborrowed =
			_mm256_add_epi32(from, codes) & _mm256_sub_epi32(to, codes) & guards;

		lanes &= _mm256_movemask_ps(
			_mm256_castsi256_ps(_mm256_cmpeq_epi32(unborrowed, guards)));
		store_lanes(kept + nkept, entries, lanes);
		nkept += __builtin_popcount(lanes);
	}
	return nkept;
}

AVX2 static inline __m256
squared_steps(__m256i codes, int axis, const Shell *shell)
{
	__m256i step = _mm256_srli_epi32(codes, (2 - axis) * CODE_FIELD_BITS) &
				   _mm256_set1_epi32(FRAME_CELL_STEPS - 1);
	__m256 steps = _mm256_cvtepi32_ps(
		_mm256_sub_epi32(step, _mm256_set1_epi32(shell->centre[axis])));

	return steps * steps;
}

/* The permutation reads only the low three bits of each lane, which are the extent. */
AVX2 static inline __m256
squared_loose_steps(__m256i codes, int axis, const Shell *shell)
{
	__m256i field = _mm256_srli_epi32(codes, (2 - axis) * CODE_FIELD_BITS);
	__m256i first = field & _mm256_set1_epi32((FRAME_CELL_STEPS - 1) & ~EXTENT_ANY);
	__m256i below = _mm256_sub_epi32(
		_mm256_set1_epi32(shell->centre[axis] - (int32_t) EXTENT_ANY), first);
	__m256i above = _mm256_sub_epi32(
		first, _mm256_set1_epi32(shell->centre[axis] + shell->size[axis]));
	__m256i extent = _mm256_permutevar8x32_epi32(
		_mm256_loadu_si256((const __m256i *) shell->extents[axis]), field);
	__m256 steps = _mm256_cvtepi32_ps(
		_mm256_max_epi32(_mm256_sub_epi32(_mm256_max_epi32(below, above), extent),
						 _mm256_setzero_si256()));

	return steps * steps;
}

/* The loop of both shell sieves, which differ in how they measure an axis. */
AVX2 static inline __attribute__((always_inline)) int
sieve_by_gaps(const Mark *marks, int count, const Shell *shell, ArenaRef *kept,
			  float *gaps,
			  __m256 (*squared)(__m256i codes, int axis, const Shell *shell))
{
	Shell own = *shell; /* which no store can alias */
	int	  nkept = 0;

	for (int i = 0; i < count; i += 8)
	{
		__m256i	 codes;
		__m256	 entries;
		unsigned lanes = load_marks(marks + i, count - i, &codes, &entries);
		__m256	 gap = squared(codes, 0, &own) + squared(codes, 1, &own);

		if (!own.flat)
			gap += squared(codes, 2, &own);
		lanes &= _mm256_movemask_ps(
			_mm256_and_ps(_mm256_cmp_ps(gap, _mm256_set1_ps(own.inner), _CMP_GT_OQ),
						  _mm256_cmp_ps(gap, _mm256_set1_ps(own.outer), _CMP_LE_OQ)));
		store_lanes(kept + nkept, entries, lanes);
		store_lanes(gaps + nkept, gap, lanes);
		nkept += __builtin_popcount(lanes);
	}
	return nkept;
}

AVX2 static int
shell_avx2(const Mark *marks, int count, const Shell *shell, ArenaRef *kept,
		   float *gaps)
{
	return sieve_by_gaps(marks, count, shell, kept, gaps, squared_steps);
}

AVX2 static int
loose_avx2(const Mark *marks, int count, const Shell *shell, ArenaRef *kept,
		   float *gaps)
{
	return sieve_by_gaps(marks, count, shell, kept, gaps, squared_loose_steps);
}

const Sieve *
sieve_fastest(void)
{
	static const Sieve	avx2 = {box_avx2, shell_avx2, loose_avx2};
	static const Sieve *chosen;

	if (chosen != NULL)
		return chosen;
	for (unsigned lanes = 1; lanes < 256; lanes++)
		lanes_of[lanes] = lanes_of[lanes & (lanes - 1)] << 8 | __builtin_ctz(lanes);
	chosen = __builtin_cpu_supports("avx2") ? &avx2 : &sieve_portable;
	return chosen;
}

#else

const Sieve *
sieve_fastest(void)
{
	return &sieve_portable;
}

#endif /* HAVE_AVX2_SIEVE */
