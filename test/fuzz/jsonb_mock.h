/*
 * jsonb_mock.h
 *		As much of jsonb as src/types/json_form.c and a type's reader call.
 *
 * The server's parser is not under test, so this one is small and lax: a backslash only
 * protects the next byte, and a number is kept as its text.  Asking an array for a key,
 * or an object for an element, is a finding.
 */
#ifndef PLANETREE_JSONB_MOCK_H
#define PLANETREE_JSONB_MOCK_H

#include "server_mock.h"

#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#define MOCK_MAX_DEPTH 8

typedef struct MockMember
{
	struct MockMember *next;
	JsonbValue		   key;
	JsonbValue		   value;
} MockMember;

/* This begins as a Jsonb does, so &header serves as a JsonbContainer. */
typedef struct MockJsonb
{
	int32		vl_len_;
	uint32		header;
	MockMember *members;
} MockJsonb;

static bool
mock_json_accept(const char **text, const char *token)
{
	*text += strspn(*text, " ");
	if (strncmp(*text, token, strlen(token)) != 0)
		return false;
	*text += strlen(token);
	return true;
}

static void
mock_json_require(bool holds)
{
	if (!holds)
		ereport(ERROR, errmsg("invalid JSON"));
}

/* Read a string, after its opening quote. */
static JsonbValue
mock_json_string(const char **text)
{
	char *bytes = palloc(strlen(*text) + 1);
	int	  length = 0;

	for (; **text != '"'; ++*text)
	{
		*text += **text == '\\';
		mock_json_require(**text != '\0');
		bytes[length++] = **text;
	}
	++*text;

	/* As in the server, the string is not terminated. */
	return (JsonbValue){
		.type = jbvString,
		.val.string = {.len = length, .val = memcpy(palloc(length), bytes, length)}};
}

static MockJsonb *mock_json_container(const char **text, bool is_object, int depth);

static JsonbValue
mock_json_value(const char **text, int depth)
{
	bool   is_object = mock_json_accept(text, "{");
	size_t length;

	if (is_object || mock_json_accept(text, "["))
		return (JsonbValue){.type = jbvBinary,
							.val.binary.data = (JsonbContainer *) &mock_json_container(
												   text, is_object, depth + 1)
												   ->header};
	if (mock_json_accept(text, "\""))
		return mock_json_string(text);
	if (mock_json_accept(text, "null"))
		return (JsonbValue){.type = jbvNull};
	length = strspn(*text, "0123456789+-.e");
	mock_json_require(length > 0);
	*text += length;
	return (JsonbValue){.type = jbvNumeric,
						.val.numeric = (Numeric) pnstrdup(*text - length, length)};
}

/* Read an object or an array, after its opening bracket. */
static MockJsonb *
mock_json_container(const char **text, bool is_object, int depth)
{
	MockJsonb	*json = palloc(sizeof(MockJsonb));
	MockMember **link = &json->members;

	mock_json_require(depth < MOCK_MAX_DEPTH);
	*json = (MockJsonb){.header = is_object ? JB_FOBJECT : JB_FARRAY};
	while (!mock_json_accept(text, is_object ? "}" : "]"))
	{
		MockMember member = {0};

		mock_json_require(json->members == NULL || mock_json_accept(text, ","));
		if (is_object)
		{
			mock_json_require(mock_json_accept(text, "\""));
			member.key = mock_json_string(text);
			mock_json_require(mock_json_accept(text, ":"));
		}
		member.value = mock_json_value(text, depth);
		*link = memcpy(palloc(sizeof(member)), &member, sizeof(member));
		link = &(*link)->next;
		json->header++;
	}
	return json;
}

Datum
jsonb_in(PG_FUNCTION_ARGS)
{
	const char *text = PG_GETARG_CSTRING(0);

	mock_json_require(mock_json_accept(&text, "{"));
	PG_RETURN_POINTER(mock_json_container(&text, true, 0));
}

volatile sig_atomic_t InterruptPending;

/* mock_reset() frees everything. */
void
pfree(void *pointer)
{
}

Datum
numeric_out(PG_FUNCTION_ARGS)
{
	return PG_GETARG_DATUM(0);
}

Datum
DirectFunctionCall1Coll(PGFunction func, Oid collation, Datum arg1)
{
	return mock_call(func, arg1);
}

#if PG_VERSION_NUM >= 160000
bool
DirectInputFunctionCallSafe(PGFunction func, char *str, Oid typioparam, int32 typmod,
							fmNodePtr escontext, Datum *result)
{
	*result = mock_call(func, CStringGetDatum(str));
	return true;
}
#else
Datum
DirectFunctionCall3Coll(PGFunction func, Oid collation, Datum arg1, Datum arg2,
						Datum arg3)
{
	return mock_call(func, arg1);
}
#endif

static MockMember *
mock_json_members(JsonbContainer *container)
{
	return ((MockJsonb *) ((char *) container - offsetof(MockJsonb, header)))->members;
}

JsonbValue *
getKeyJsonValueFromContainer(JsonbContainer *container, const char *keyVal, int keyLen,
							 JsonbValue *res)
{
	REQUIRE(JsonContainerIsObject(container));
	for (MockMember *member = mock_json_members(container); member != NULL;
		 member = member->next)
	{
		if (member->key.val.string.len == keyLen &&
			mock_same_bytes(member->key.val.string.val, keyVal, keyLen))
			return &member->value;
	}
	return NULL;
}

JsonbValue *
getIthJsonbValueFromContainer(JsonbContainer *sheader, uint32 i)
{
	MockMember *member = mock_json_members(sheader);

	REQUIRE(JsonContainerIsArray(sheader) && i < JsonContainerSize(sheader));
	while (i-- > 0)
		member = member->next;
	return &member->value;
}

void
escape_json(StringInfo buf, const char *str)
{
	appendStringInfoChar(buf, '"');
	for (; *str != '\0'; str++)
	{
		if (*str == '"' || *str == '\\')
			appendStringInfoChar(buf, '\\');
		appendStringInfoChar(buf, *str);
	}
	appendStringInfoChar(buf, '"');
}

#endif /* PLANETREE_JSONB_MOCK_H */
