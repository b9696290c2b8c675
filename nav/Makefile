# The extension planetree_nav.  The Makefile above runs this one, if Recast is found.

EXTENSION = planetree_nav
MODULE_big = planetree_nav
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard *.c))) glue.o
DATA = $(wildcard planetree_nav--*.sql)
PGFILEDESC = "planetree_nav - paths around walls"

PG_CPPFLAGS = -I../src -idirafter ../src/port -ffp-contract=off
PG_CFLAGS = -Werror=switch -fno-math-errno -fno-plt -fno-semantic-interposition
ifeq ($(CASSERT),1)
PG_CPPFLAGS += -DUSE_ASSERT_CHECKING=1
endif

# planetree's library does not export its functions, so we link copies of those we call.
SHARED = ../build/libplanetree.a
SHLIB_LINK = $(SHARED) $(RECAST_LIBS) -lm

# The JIT compiler could inline nothing of use, and would need its own C++ compiler.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
-include $(PGXS)
include recast.mk
include ../mk/compiler.mk

ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,--exclude-libs,ALL
endif

# Link with the C++ compiler, which knows its own runtime library.
$(shlib): COMPILER = $(CXX)
$(shlib): $(SHARED)

$(filter-out glue.o,$(OBJS)): $(wildcard *.h ../src/*.h ../src/*/*.h ../src/core/*/*.h)

glue.o: glue.cpp glue.h
	$(CXX) -std=c++11 $(filter-out -std=% -fexcess-precision=%,$(CXXFLAGS)) $(COPT) $(CFLAGS_SL) \
		$(CPPFLAGS) $(RECAST_CPPFLAGS) -c -o $@ $<

$(SHARED):
	$(MAKE) -C .. $(@:../%=%)
