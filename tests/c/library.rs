//! Links the library that Cargo has built for the tests into one for C. `.ci/c` uses it where an
//! unoptimised library would be slow: under Valgrind and the emulator.

extern crate segue;
