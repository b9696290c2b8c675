# "make bench-paths" prints the Markdown tables of docs/paths.md.  It adds the real
# levels if PLANETREE_DATA is set.  Run it as "scripts/sandbox make -s bench-paths".

.PHONY: bench-paths

build/bench/direct: test/bench/paths/direct.cpp nav/format.c $(wildcard nav/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -c -o $@-format.o nav/format.c
	$(CXX) -std=c++17 -O2 -Wall -Isrc -Inav $(RECAST_CPPFLAGS) -o $@ $< $@-format.o $(RECAST_LIBS)

bench-paths: build/bench/direct
	@scripts/with-server psql --no-psqlrc --quiet --file=test/bench/paths/paths.sql
