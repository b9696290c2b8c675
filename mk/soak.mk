# "make soak [SOAK_SECONDS=600] [SOAK_SEED=1]" runs random writers, readers, cursors,
# lock waits, rebuilds, DDL, cancels and crashes against an oracle, on a private copy
# of PostgreSQL.

SOAK_SECONDS ?= 600
SOAK_SEED ?= 1

.PHONY: soak

soak:
	@CASSERT='$(or $(CASSERT),1)' SOAK_SECONDS='$(SOAK_SECONDS)' SOAK_SEED='$(SOAK_SEED)' scripts/sandbox \
		make -s check-tap PROVE_TESTS=test/t/020_soak.pl PROVE_FLAGS=--verbose
