# Builds each NAME.c against the installed static and shared libraries, which pkg-config finds, and
# each NAME.scm as an image, with the command SEGUE. It must be from the same sources as the library.
#
#   make check       run both in BUILD, and compare what they print with NAME.out
#   make valgrind    the same under Valgrind, where an error or a leak fails
#
# NAMES selects programs, and KINDS libraries. For another architecture, set CC, and RUNNER to its
# emulator.

CFLAGS ?= -std=c11 -O2 -g -Wall -Wextra -Wpedantic -Werror
PKG_CONFIG ?= pkg-config
SEGUE ?= segue
RUNNER ?=
BUILD ?= build
KINDS ?= static shared
NAMES ?= $(basename $(wildcard *.c))

here := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
libdir := $(shell $(PKG_CONFIG) --variable=libdir segue)
architecture := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
compile = $(CC) $(CFLAGS) $(shell $(PKG_CONFIG) --cflags segue) $< -o $@ $(LDFLAGS)
programs := $(foreach kind,$(KINDS),$(NAMES:%=$(BUILD)/%.$(kind)))
images := $(patsubst %.scm,$(BUILD)/%.image,$(wildcard $(NAMES:%=%.scm)))

.PHONY: all check valgrind clean

all: $(programs) $(images)

valgrind: override RUNNER = valgrind -q --error-exitcode=99 --leak-check=full \
	--show-leak-kinds=all --errors-for-leak-kinds=all \
	--max-stackframe=65536 --num-callers=50 --suppressions=$(here)valgrind.supp

check valgrind: all
	@set -e; for program in $(notdir $(programs)); do \
	    (cd $(BUILD) && $(RUNNER) ./$$program >$$program.out); \
	    diff -u $${program%.*}.out $(BUILD)/$$program.out; \
	    echo "ok $@ $$program"; \
	done

# Given -lsegue, a linker prefers the shared library.
$(BUILD)/%.static: %.c $(wildcard *.h) $(libdir)/libsegue.a | $(BUILD)
	$(compile) $(patsubst -lsegue,-l:libsegue.a,$(shell $(PKG_CONFIG) --static --libs segue))

$(BUILD)/%.shared: %.c $(wildcard *.h) $(libdir)/libsegue.so | $(BUILD)
	$(compile) $(shell $(PKG_CONFIG) --libs segue) -Wl,-rpath,$(libdir)

# An image fits only one build of the library.
$(BUILD)/%.image: %.scm $(libdir)/libsegue.so | $(BUILD)
	$(SEGUE) build --image --target $(architecture) $< -o $@

$(BUILD):
	mkdir -p $@

clean:
	rm -rf $(BUILD)
