EXTENSION = planetree
EXTVERSION = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" planetree.control)

MODULE_big = planetree
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c src/core/*/*.c)))
PGFILEDESC = "planetree - in-memory spatial trees for moving entities"

EXTSCRIPT = sql/install/planetree--$(EXTVERSION).sql
UPDATESCRIPT = sql/install/planetree--1.0--$(EXTVERSION).sql
DATA_built = $(EXTSCRIPT) $(UPDATESCRIPT)
DATA = $(wildcard sql/released/*.sql sql/updates/*--*.sql postgis/planetree_postgis*)

# Answers must not depend on the compiler fusing a multiply and an add.  The
# flag is here, not in PG_CFLAGS, so that it reaches the JIT bitcode too.
PG_CPPFLAGS = -Isrc -idirafter src/port -ffp-contract=off
PG_CFLAGS = -Werror=switch -fno-math-errno -fno-plt -fno-semantic-interposition
SHLIB_LINK = -lm

# Two builds share memory only if the sources that give it its meaning are the same.
SHARED_SOURCES := $(sort $(wildcard $(patsubst %,src/%/*.[ch],core/base core/trees core/search store)))
PG_CPPFLAGS += -DPLANETREE_BUILD_ID=$(BUILD_ID)U
BUILD_ID := $(firstword $(shell cat $(SHARED_SOURCES) | cksum))

# "make CASSERT=1" compiles our assertions in, even if the server has none.
ifeq ($(CASSERT),1)
PG_CPPFLAGS += -DUSE_ASSERT_CHECKING=1
endif

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=planetree --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=planetree

EXTRA_CLEAN = build

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
-include $(PGXS)

# The targets in mk/ need no PostgreSQL to be installed, but these do.
ifeq ($(and $(wildcard $(PGXS)),$(wildcard $(includedir_server)/postgres.h)),)
all install: no-headers
$(OBJS): no-headers
.PHONY: no-headers
no-headers:
	$(error "$(PG_CONFIG)" finds no server headers.  Install them (on Debian, \
		postgresql-server-dev-NN), or set PG_CONFIG)
endif

# The optional extension planetree_nav is built too, if Recast is found.
include nav/recast.mk

.PHONY: nav install-nav uninstall-nav clean-nav

all: nav
install: install-nav
uninstall: uninstall-nav
clean: clean-nav

# It takes what it needs of our types and geometry from this archive.
build/libplanetree.a: $(filter src/core/% src/types/% src/walls/%,$(OBJS))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) crs $@ $^

nav: build/libplanetree.a
	$(if $(NO_RECAST),@echo 'planetree_nav (paths) is left out: $(NO_RECAST)' >&2,+$(MAKE) -C nav)

install-nav: nav
	$(if $(NO_RECAST),@:,+$(MAKE) -C nav install)

uninstall-nav clean-nav:
	$(MAKE) -C nav $(@:-nav=)

# Compiler flags and development targets, one topic to a file.
include $(sort $(wildcard mk/*.mk))

$(OBJS) $(OBJS:.o=.bc): $(wildcard src/*.h src/*/*.h src/core/*/*.h)

src/store/root.o src/store/root.bc: $(SHARED_SOURCES)

# GCC vectorizes these files' inner loops only when asked.
src/core/bsp/bsp_body.o src/core/bsp/bsp_ray.o src/core/search/nearest.o: CFLAGS += $(CFLAGS_VECTORIZE)

TOPICS = $(sort $(wildcard sql/install/[0-9]*.sql))

$(EXTSCRIPT): $(TOPICS)
	cat $^ > $@

# An update is the changes to older topics, and then the new topics whole.
$(UPDATESCRIPT): sql/updates/changes.sql $(TOPICS)
	cat $< $$(grep -lFx -e '-- New in $(EXTVERSION).' $(TOPICS)) > $@
