/*
 * packet.c
 *		Encode what planemap_watch() sends to a client.
 *
 * docs/watches.md gives the layout.  Clients outlive servers, so any change to it needs a new
 * version number, and an option to ask for that.  Numbers are little-endian, and each is aligned
 * to its size, so that a client can read them in place.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "api/packet.h"
#include "compat.h"

#define PACKET_VERSION 1
#define PACKET_HEADER_SIZE 24

/* What each row holds after its id. */
enum
{
	PACKET_POSITIONS = 0,
	PACKET_MOTIONS = 1
};

static inline char *
put_word(char *next, uint64 word)
{
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	memcpy(next, &word, sizeof(word));
	return next + sizeof(word);
}

static inline char *
put_halves(char *next, uint32 first, uint32 second)
{
	return put_word(next, first | (uint64) second << 32);
}

static inline char *
put_double(char *next, double value)
{
	uint64 word;

	memcpy(&word, &value, sizeof(word));
	return put_word(next, word);
}

static inline char *
put_position(char *next, const double pos[3])
{
	for (int i = 0; i < 3; i++)
		next = put_double(next, pos[i]);
	return next;
}

static char *
put_motion(char *next, const Motion *motion)
{
	next = put_halves(next, (uint32) motion->count, (uint32) motion->loop);
	for (int i = 0; i < motion->count; i++)
		next = put_position(put_double(next, motion->points[i].time),
							motion->points[i].pos);
	return next;
}

static char *
put_rows(char *next, const Hit **rows, size_t count, bool has_motions)
{
	for (size_t i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		next = put_word(next, (uint64) rows[i]->id);
		next = has_motions ? put_motion(next, rows[i]->kept)
						   : put_position(next, rows[i]->pos);
	}
	return next;
}

static uint64
size_of_rows(const Hit **rows, size_t count, bool has_motions)
{
	uint64 words = (uint64) count * (has_motions ? 2 : 4);

	for (size_t i = 0; has_motions && i < count; i++)
		words += 4 * (uint64) ((const Motion *) rows[i]->kept)->count;
	return words * sizeof(uint64);
}

bytea *
packet_encode(const Packet *packet)
{
	bool   has_motions = packet->has_motions;
	uint32 contents = has_motions ? PACKET_MOTIONS : PACKET_POSITIONS;
	uint64 size = VARHDRSZ + PACKET_HEADER_SIZE +
				  (uint64) packet->ngone * sizeof(int64) +
				  size_of_rows(packet->entered, packet->nentered, has_motions) +
				  size_of_rows(packet->changed, packet->nchanged, has_motions);
	bytea *bytes;
	char  *next;

	if (size > MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("packet would be larger than 1 GB"),
				errhint("Watch a smaller shape, or limit the members with \"k\"."));
	bytes = palloc(size);
	SET_VARSIZE(bytes, size);

	next = put_halves(VARDATA(bytes), PACKET_VERSION | contents << 16,
					  (uint32) packet->ngone);
	next = put_halves(next, (uint32) packet->nentered, (uint32) packet->nchanged);
	next = put_double(next, packet->at);
	for (size_t i = 0; i < packet->ngone; i++)
		next = put_word(next, (uint64) packet->gone[i]);
	next = put_rows(next, packet->entered, packet->nentered, has_motions);
	next = put_rows(next, packet->changed, packet->nchanged, has_motions);
	if (next != (char *) bytes + size)
		elog(ERROR, "packet has the wrong size");
	return bytes;
}
