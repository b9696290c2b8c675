# Tools and flags for both of our libraries that depend on the compiler or the system.

# A server built by a newer compiler may ask for a warning that ours lacks.
ifneq ($(shell $(CC) -Wmissing-variable-declarations -fsyntax-only -xc /dev/null 2>&1),)
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif

# Version 15 exports every symbol.  Bind ours to our own definitions, so that
# another library's cannot replace them and calls between our files are direct.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

# The server may have been built with tools that this machine lacks.
installed_or = $(if $(shell command -v $(firstword $(1) missing-tool)),$(1),$(2))
override AR := $(call installed_or,$(AR),ar)
override CXX := $(call installed_or,$(CXX),$(call installed_or,g++,c++))
