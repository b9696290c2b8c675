# "make bench-walls" prints Markdown tables of rays per second, beside Embree
# (libembree-dev, version 3) and PostGIS.  It adds the real levels if
# PLANETREE_DATA is set.  Run it as "scripts/sandbox make -s bench-walls".
# "make bench-bodies" does the same for sweeps and walks, beside Bullet (libbullet-dev).
#
# "make check-walks" is the tests of bodies at length: with PLANETREE_DATA, a million
# steps on each real level.  It is built without sanitizers, and takes about ten minutes.

.PHONY: bench-walls bench-bodies check-walks

BULLET_CFLAGS = -isystem /usr/include/bullet
BULLET_LIBS = -lBulletCollision -lLinearMath

# The very objects that go into the extension.
build/bench/rays: test/bench/walls/rays.c test/unit/scene.h $(filter src/core/%,$(OBJS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -o $@ $(filter-out %.h,$^) -lembree3 -lm

bench-walls: build/bench/rays
	@$<
	@echo
	@scripts/with-server psql --no-psqlrc --quiet --file=test/bench/walls/rays.sql

build/bench/bullet.o: test/bench/walls/bullet.cpp test/bench/walls/bullet.h
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O3 -DNDEBUG $(BULLET_CFLAGS) -c -o $@ $<

build/bench/bodies: test/bench/walls/bodies.c test/unit/body_oracle.h build/bench/bullet.o $(filter src/core/%,$(OBJS))
	$(CC) $(CFLAGS) $(CPPFLAGS) -o $@ $(filter-out %.h,$^) $(BULLET_LIBS) -lstdc++ -lm

bench-bodies: build/bench/bodies
	@$<
	@echo
	@scripts/with-server psql --no-psqlrc --quiet --file=test/bench/walls/bodies.sql

build/walks/%: test/unit/%.c test/unit/body_oracle.h $(filter src/core/%,$(OBJS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -o $@ $(filter-out %.h,$^) -lm

check-walks: build/walks/body_test build/walks/walk_random_test
	PLANETREE_EFFORT=100 build/walks/body_test
	PLANETREE_EFFORT=500 build/walks/walk_random_test
