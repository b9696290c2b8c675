/*
 * literal_test.c
 *		The parsers on exact-size buffers, so that reading past the end shows.
 */
#include "core/text/literal.h"

#include <string.h>

#include "check.h"

/* Is text an item with this name? */
static bool
reads_as(const char *text, bool utf8, const char *expected, double pos[3])
{
	char   *copy = strdup(text);
	Literal in = {.next = copy, .utf8 = utf8};
	char	name[GEOM_MAX_PLANE_NAME];
	size_t	length;
	bool	parsed = literal_item(&in, name, &length, pos);

	CHECK(parsed == (in.error == NULL));
	free(copy);
	return parsed && length == strlen(expected) &&
		   memcmp(name, expected, length < sizeof(name) ? length : sizeof(name)) == 0;
}

static bool
is_box(const char *text, double a[3], double b[3])
{
	char   *copy = strdup(text);
	Literal in = {.next = copy, .utf8 = true};
	bool	parsed = literal_box(&in, a, b);

	CHECK(parsed == (in.error == NULL));
	free(copy);
	return parsed;
}

static void
numbers_read_back(void)
{
	for (int round = 0; round < 20000; round++)
	{
		uint64_t bits = random_bits();
		double	 value;
		double	 a[3];
		double	 b[3];
		char	 text[128];

		memcpy(&value, &bits, sizeof(value));
		if (isnan(value))
			continue;
		snprintf(text, sizeof(text), "w(%.17g, %+.16E)", value, value);
		CHECK(reads_as(text, true, "w", a) && a[0] == value && a[1] == value &&
			  a[2] == 0);
		snprintf(text, sizeof(text), "(1,%.17g),(\u2212%.17g,2)", value, fabs(value));
		CHECK(is_box(text, a, b) && a[1] == value && b[0] == -fabs(value) &&
			  a[2] == -INFINITY && b[2] == INFINITY);
	}
}

/* Any name reads back when quoted, and a bare one unless it needs quotes. */
static void
names_read_back(void)
{
	static const char *const pieces[] = {
		"a",	  "Z",		"7",	  "-",		"\\",	  "'",		" ",	  "\n",
		",",	  "(",		")",	  "\"",		"\u00e9", "\u00a0", "\u4e16", "\u3000",
		"\ufeff", "\u200c", "\u200e", "\u061c", "\xe2",	  "\xc2"};

	for (int round = 0; round < 20000; round++)
	{
		char   name[32];
		char   escaped[64];
		char   text[128];
		double pos[3];
		int	   name_end = 0;
		int	   escaped_end = 0;
		bool   utf8 = round % 2 == 0;

		for (int n = random_below(4); n >= 0; n--)
		{
			const char *piece =
				pieces[random_below(sizeof(pieces) / sizeof(pieces[0]))];

			name_end += sprintf(name + name_end, "%s", piece);
			escaped_end +=
				sprintf(escaped + escaped_end, "%s", *piece == '"' ? "\"\"" : piece);
		}
		snprintf(text, sizeof(text), " \"%s\" (1,2)", escaped);
		CHECK(reads_as(text, utf8, name, pos));
		snprintf(text, sizeof(text), "%s(1,2)", name);
		if (utf8)
			CHECK(reads_as(text, true, name, pos) == !literal_needs_quotes(name, true));
		else if (!literal_needs_quotes(name, false))
			CHECK(reads_as(text, false, name, pos) && reads_as(text, true, name, pos));
	}
}

static void
long_name_has_true_length(void)
{
	char   name[1001] = {0};
	char   text[1024];
	double pos[3];

	memset(name, 'n', sizeof(name) - 1);
	snprintf(text, sizeof(text), "%s(1,2)", name);
	CHECK(reads_as(text, true, name, pos));
}

static void
unicode_only_in_utf8(void)
{
	double pos[3];

	CHECK(reads_as("\ufeffw\u00a0(\u22121,\u20092)", true, "w", pos) && pos[0] == -1 &&
		  pos[1] == 2);
	CHECK(reads_as("\u00a0w(1,2)", false, "\u00a0w", pos));
	CHECK(!reads_as("w(\u22121,2)", false, "w", pos));
	CHECK(!reads_as("w(\u2212 -1,2)", true, "w", pos));
}

static void
every_truncation_fails(void)
{
	char   item[] = "\u3000\"a\"\"b\"\u00a0(\u22121.5e3,\u2009+2,3)";
	char   box[] = "\ufeff((1,\u22122,3),(4,5,inf))";
	double a[3];
	double b[3];

	CHECK(reads_as(item, true, "a\"b", a));
	for (size_t length = strlen(item); length-- > 0;)
	{
		item[length] = '\0';
		CHECK(!reads_as(item, true, "a\"b", a));
	}
	CHECK(is_box(box, a, b));
	for (size_t length = strlen(box); length-- > 0;)
	{
		box[length] = '\0';
		CHECK(!is_box(box, a, b));
	}
}

int
main(void)
{
	RUN(numbers_read_back);
	RUN(names_read_back);
	RUN(long_name_has_true_length);
	RUN(unicode_only_in_utf8);
	RUN(every_truncation_fails);
	return check_done();
}
