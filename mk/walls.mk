# "make bench-walls" prints Markdown tables of rays per second, beside Embree
# (libembree-dev, version 3) and PostGIS.  It adds the real levels if
# PLANETREE_DATA is set.  Run it as "scripts/sandbox make -s bench-walls".

.PHONY: bench-walls

# The very objects that go into the extension.
build/bench/rays: test/bench/walls/rays.c test/unit/scene.h $(filter src/core/%,$(OBJS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -o $@ $(filter-out %.h,$^) -lembree3 -lm

bench-walls: build/bench/rays
	@$<
	@echo
	@scripts/with-server psql --no-psqlrc --quiet --file=test/bench/walls/rays.sql
