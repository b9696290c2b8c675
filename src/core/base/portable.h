/*
 * portable.h
 *		Big-endian numbers and a checksum, for forms that any machine can read.
 */
#ifndef PLANETREE_PORTABLE_H
#define PLANETREE_PORTABLE_H

#include <stdint.h>
#include <string.h>

/* Read eight big-endian bytes.  Compilers turn this into one load. */
static inline uint64_t
get_word(const unsigned char *p)
{
	return (uint64_t) p[0] << 56 | (uint64_t) p[1] << 48 | (uint64_t) p[2] << 40 |
		   (uint64_t) p[3] << 32 | (uint64_t) p[4] << 24 | (uint64_t) p[5] << 16 |
		   (uint64_t) p[6] << 8 | p[7];
}

/* Write a big-endian number, and return the place after it. */
static inline unsigned char *
put_number(unsigned char *p, uint64_t value, int bytes)
{
	for (int i = bytes - 1; i >= 0; i--)
		*p++ = (unsigned char) (value >> 8 * i);
	return p;
}

/* This is one-to-one in each argument, so a change within one word always shows. */
static inline uint64_t
checksum_mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return state ^ state >> 29;
}

/*
 * Stored values hold this checksum, so it must never change.  It guards against
 * accidents, not against forgery.  Four independent lanes let it keep up with memory,
 * and the last block is filled with zeros.
 */
static inline uint64_t
checksum(const unsigned char *data, size_t size)
{
	uint64_t	  lane[4] = {1, 2, 3, 4};
	unsigned char last[32] = {0};
	uint64_t	  sum = size;

	for (; size >= 32; data += 32, size -= 32)
	{
		lane[0] = checksum_mix(lane[0], get_word(data));
		lane[1] = checksum_mix(lane[1], get_word(data + 8));
		lane[2] = checksum_mix(lane[2], get_word(data + 16));
		lane[3] = checksum_mix(lane[3], get_word(data + 24));
	}
	memcpy(last, data, size);
	for (size_t i = 0; i < 4; i++)
		sum = checksum_mix(sum, checksum_mix(lane[i], get_word(last + 8 * i)));
	return sum;
}

#endif /* PLANETREE_PORTABLE_H */
