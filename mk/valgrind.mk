# "make check-valgrind" runs the regression and isolation tests on a private copy
# of PostgreSQL, with the server under valgrind.  Set REGRESS and ISOLATION to
# run fewer; all take about a quarter of an hour.  Valgrind sees the bounds of a
# palloc() only in a server that was compiled with USE_VALGRIND.

.PHONY: check-valgrind

check-valgrind:
	@scripts/sandbox scripts/with-server scripts/with-valgrind \
		make -s --keep-going installcheck REGRESS='$(REGRESS)' ISOLATION='$(ISOLATION)'
