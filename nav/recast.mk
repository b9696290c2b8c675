# Find Recast and Detour, and a C++ compiler for them.  Include this after PGXS.
#
#   RECAST_INCLUDE  the folder that has Recast.h and DetourNavMesh.h
#   RECAST_LIBS     how to link the two libraries
#   WITH_NAV=no     leave planetree_nav out even if they are there

RECAST_ROOTS = $(subst :, ,$(CPLUS_INCLUDE_PATH)) /usr/local/include /usr/include
RECAST_HEADERS = $(wildcard $(foreach root,$(RECAST_ROOTS),$(root)/recastnavigation/Recast.h $(root)/Recast.h))
RECAST_INCLUDE ?= $(dir $(firstword $(RECAST_HEADERS) /usr/include/))
RECAST_LIBS ?= -lRecast -lDetour
RECAST_CPPFLAGS = -isystem '$(RECAST_INCLUDE)'

recast_links = $(shell out=$$(mktemp) && \
	echo 'int main() { return !rcAllocPolyMesh() || !dtAllocNavMesh(); }' | \
	$(CXX) $(RECAST_CPPFLAGS) -include '$(RECAST_INCLUDE)/Recast.h' -include '$(RECAST_INCLUDE)/DetourNavMesh.h' \
		-o "$$out" -xc++ - $(RECAST_LIBS) 2>/dev/null && echo yes; rm -f "$$out")

why_no_recast = $(if $(filter no,$(WITH_NAV)),WITH_NAV is no.,$(if $(recast_links),,it \
	needs Recast and a C++ compiler (on Debian, librecast-dev and g++).))

# Why planetree_nav cannot be built, or nothing.  The compiler is tried on first use.
NO_RECAST = $(eval NO_RECAST := $$(why_no_recast))$(NO_RECAST)
