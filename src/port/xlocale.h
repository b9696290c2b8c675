/*
 * xlocale.h
 *		Stands in for the header that glibc 2.26 merged into <locale.h>.
 *
 * A server built against an older glibc, as conda-forge's is, includes it.
 * This directory is searched last, so a real one wins.
 */
#include <locale.h>
