/*
 * packet.h
 *		What planemap_watch() sends to a client.
 */
#ifndef PLANETREE_PACKET_H
#define PLANETREE_PACKET_H

#include "core/search/query.h"

/* Each list is in order of id. */
typedef struct Packet
{
	double		 at;		  /* NaN for none */
	bool		 has_motions; /* if so, each hit's kept is a Motion */
	const int64 *gone;
	size_t		 ngone;
	const Hit  **entered;
	size_t		 nentered;
	const Hit  **changed;
	size_t		 nchanged;
} Packet;

extern bytea *packet_encode(const Packet *packet);

#endif /* PLANETREE_PACKET_H */
