# "make lint" checks every source file, and "make format" lays them out.
# The tools are those that .ci/run installs.

find_sources = $(sort $(shell find . \( -name .git -o -name node_modules -o -path ./build \
	-o -path './tmp_check*' \) -prune -o -type f \( $(1) \) -printf '%P\n'))
find_scripts = $(shell grep -lE '^.!/.*\b$(1)$$' $(call find_sources,-perm -u+x ! -name '*.*') /dev/null)

# The programs in docs/clients.md are checked like any other source.
SNIPPETS = build/snippets/client.mjs build/snippets/client.py build/snippets/Client.java
NODE_BIN = .ci/node_modules/.bin

LINT_C = $(call find_sources,-name '*.[ch]')
LINT_SHELL = $(call find_sources,-name '*.sh') $(call find_scripts,(ba)?sh)
LINT_PERL = $(call find_sources,-name '*.p[lm]') $(call find_scripts,perl)
LINT_PYTHON = $(strip $(call find_sources,-name '*.py') $(call find_scripts,python3))
LINT_JS = $(call find_sources,-name '*.mjs' -o -name '*.js')
LINT_WEB = $(LINT_JS) $(call find_sources,-name '*.html' -o -name '*.css')

CLANG_FORMAT_JAVA = clang-format --style='{BasedOnStyle: Google, ColumnLimit: 88}'
PRETTIER = $(NODE_BIN)/prettier --ignore-path=/dev/null --print-width=100 --log-level=warn
LINTS = lint-c-format lint-c lint-shell lint-perl lint-python lint-java lint-js

.PHONY: lint format $(LINTS)

lint: $(LINTS)

format: .ci/node_modules
	clang-format -i $(LINT_C)
	shfmt -w $(LINT_SHELL)
	perltidy --backup-and-modify-in-place --backup-file-extension=/ $(LINT_PERL)
	$(if $(LINT_PYTHON),black --quiet $(LINT_PYTHON))
	$(PRETTIER) --write $(LINT_WEB)

lint-c-format:
	clang-format --dry-run --Werror $(LINT_C)

lint-c:
	printf '%s\n' $(filter %.c,$(LINT_C)) | xargs -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- -std=gnu99 -Wall -fno-caret-diagnostics -D_GNU_SOURCE \
			$(PG_CPPFLAGS) -isystem '$(includedir_server)' -isystem '$(includedir)'

lint-shell:
	shfmt -d $(LINT_SHELL)
	shellcheck --external-sources $(LINT_SHELL)

lint-perl:
	status=0; for file in $(LINT_PERL); do \
		perltidy --standard-output --standard-error-output $$file | diff -u $$file - || status=1; \
	done; exit $$status
	perlcritic --quiet $(LINT_PERL)

lint-python: build/snippets/client.py
	black --quiet --diff --check $< $(LINT_PYTHON)
	flake8 --max-line-length=88 --extend-ignore=E203 $< $(LINT_PYTHON)
	mypy --cache-dir=build/mypy --no-error-summary --check-untyped-defs $< $(LINT_PYTHON)

lint-java: build/snippets/Client.java
	$(CLANG_FORMAT_JAVA) $< | diff -u $< -
	checkstyle -c .ci/checkstyle.xml $<
	javac -Xlint:all -Werror -d build/snippets $<

lint-js: build/snippets/client.mjs .ci/node_modules examples/game/node_modules
	$(PRETTIER) --check $< $(LINT_WEB)
	$(NODE_BIN)/eslint --config .ci/eslint.config.mjs --max-warnings=0 $< $(LINT_JS)
	$(NODE_BIN)/tsc --project .ci/tsconfig.json

%/node_modules: %/package-lock.json
	npm ci --prefix $* --silent --no-audit --no-fund
	touch $@

$(SNIPPETS): docs/clients.md test/lib/Markdown.pm
	@mkdir -p $(@D)
	perl -Itest/lib -MMarkdown -e 'print client_program("$(@F)")' >$@
