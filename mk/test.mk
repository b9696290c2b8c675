# The tests that "make installcheck" does not run.
#
#   make check-unit [UNIT_TESTS=test/unit/geom_test.c]
#   make check-tap [PROVE_TESTS=test/t/080_catalog.pl]   planetree must be installed
#   make fuzz [FUZZ_TESTS=test/fuzz/item_io_fuzz.c] [FUZZ_SECONDS=10]

UNIT_TESTS = $(wildcard test/unit/*_test.c)
PROVE_TESTS = $(filter-out $(foreach n,$(PROVE_SKIP),test/t/$(n)_%),$(sort $(wildcard test/t/*.pl)))
FUZZ_TESTS = $(wildcard test/fuzz/*_fuzz.c)
FUZZ_SECONDS = 10
FUZZ_CC = clang
TEST_JOBS = 2

CORE_SOURCES = $(wildcard src/core/*/*.c)
TEST_HEADERS = $(wildcard src/*.h src/*/*.h src/core/*/*.h test/unit/*.h test/fuzz/*.h)
SANITIZED_CFLAGS = -std=gnu99 -g -O1 -Wall -Wextra -Werror=switch -Isrc -ffp-contract=off -DUSE_ASSERT_CHECKING \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer $(COPT)
FUZZ_CFLAGS = $(SANITIZED_CFLAGS) -Wno-unused-parameter -Wno-bitwise-instead-of-logical
FUZZ_OBJS = $(CORE_SOURCES:src/core/%.c=build/fuzz/%.o)

# Without Recast, the tests of planetree_nav are skipped.  Other goals spare the search.
ifneq ($(filter check-unit fuzz,$(MAKECMDGOALS)),)
SKIPPED_TESTS = $(if $(NO_RECAST),test/unit/nav_test.c test/fuzz/nav_fuzz.c)
endif
programs_of = $(patsubst test/%.c,build/%,$(filter-out $(SKIPPED_TESTS),$(1)))
report_skipped = $(foreach test,$(filter $(SKIPPED_TESTS),$(1)),echo '$(test) .. skipped: $(NO_RECAST)';)

.PHONY: check-unit check-tap fuzz

build/unit/%.o: src/core/%.c $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SANITIZED_CFLAGS) -c -o $@ $<

build/unit/%_test: test/unit/%_test.c $(CORE_SOURCES:src/core/%.c=build/unit/%.o)
	$(CC) $(SANITIZED_CFLAGS) -o $@ $^ -lm

check-unit: $(call programs_of,$(UNIT_TESTS))
	@$(call report_skipped,$(UNIT_TESTS))
	$(if $^,prove --jobs $(TEST_JOBS) --failures --comments --exec '' $^)

# PGXS's own rule refuses a server that was configured without TAP tests.
# Version 15's modules read TESTDIR, and later ones the two after it.
check-tap:
	rm -rf tmp_check && mkdir -p tmp_check
	$(if $(PROVE_TESTS),TESTDIR='$(CURDIR)' TESTDATADIR='$(CURDIR)/tmp_check' \
	TESTLOGDIR='$(CURDIR)/tmp_check/log' PATH="$(bindir):$$PATH" PGPORT=65432 \
	PG_REGRESS='$(top_builddir)/src/test/regress/pg_regress' \
	prove --jobs $(TEST_JOBS) --timer -I '$(top_builddir)/src/test/perl' -I test/lib \
		$(PROVE_FLAGS) $(PROVE_TESTS))

build/fuzz/%.o: src/core/%.c $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

# A target may include a file of src/types/ and mock the server functions that it
# reaches.  Reaching one that has no mock is a crash.
build/fuzz/%_fuzz: test/fuzz/%_fuzz.c $(wildcard src/*/*.c) $(FUZZ_OBJS) $(TEST_HEADERS)
	@mkdir -p $@.corpus
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -D_GNU_SOURCE \
		-isystem '$(includedir_server)' -idirafter src/port \
		-no-pie -Wl,--unresolved-symbols=ignore-all -o $@ $< $(FUZZ_OBJS) -lm

fuzz: $(call programs_of,$(FUZZ_TESTS))
	@$(call report_skipped,$(FUZZ_TESTS))
	@for target in $^; do \
		dict=test/fuzz/$${target##*/}.dict; \
		$$target -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=4096 \
			-artifact_prefix=$$target. $$(test -e $$dict && echo -dict=$$dict) \
			$$target.corpus >$$target.log 2>&1 || { tail -n 60 $$target.log; exit 1; }; \
		echo "$${target##*/}: $$(tail -n 1 $$target.log)"; \
	done

# The tests of planetree_nav link all of it but the files that need a server.
NAV_OBJS = $(filter-out planenav%,$(patsubst nav/%.c,%.o,$(wildcard nav/*.c))) glue.o
NAV_HEADERS = $(wildcard nav/*.h) $(TEST_HEADERS)
NAV_CXXFLAGS = -std=c++11 $(RECAST_CPPFLAGS)
NAV_LIBS = $(RECAST_LIBS) -lstdc++ -lm

build/unit/nav/%.o: nav/%.c $(NAV_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SANITIZED_CFLAGS) -c -o $@ $<

build/unit/nav/%.o: nav/%.cpp nav/glue.h
	@mkdir -p $(@D)
	$(CXX) $(filter-out -std=%,$(SANITIZED_CFLAGS)) $(NAV_CXXFLAGS) -c -o $@ $<

build/unit/nav_test: test/unit/nav_test.c $(NAV_OBJS:%=build/unit/nav/%) \
		$(CORE_SOURCES:src/core/%.c=build/unit/%.o)
	$(CC) $(SANITIZED_CFLAGS) -Inav -o $@ $^ $(NAV_LIBS)

build/fuzz/nav/%.o: nav/%.c $(NAV_HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

build/fuzz/nav/%.o: nav/%.cpp nav/glue.h
	@mkdir -p $(@D)
	$(FUZZ_CC) $(filter-out -std=%,$(FUZZ_CFLAGS)) $(NAV_CXXFLAGS) -fno-sanitize=vptr,function \
		-fsanitize=fuzzer-no-link -c -o $@ $<

build/fuzz/nav_fuzz: test/fuzz/nav_fuzz.c $(NAV_OBJS:%=build/fuzz/nav/%) $(FUZZ_OBJS)
	@mkdir -p $@.corpus
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -Inav -o $@ $^ $(NAV_LIBS)
