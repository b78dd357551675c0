# A file is a program: unit/test_*.c and bench/bench_*.c. None is built by default.
fs = import('fs')
support = files(run_command('find', 'unit', '-name', '*.c', '-not', '-name', 'test_*', check: true).stdout().split())

programs = []
foreach file : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
  programs += executable(fs.stem(file), file, support, dependencies: engine, build_by_default: false)
endforeach
alias_target('test-programs', programs)

programs = []
foreach file : run_command('find', 'bench', '-name', 'bench_*.c', check: true).stdout().split()
  programs += executable(fs.stem(file), file, dependencies: engine, build_by_default: false)
endforeach
alias_target('bench-programs', programs)

# These link only with clang and -fsanitize=fuzzer-no-link, as fuzz/run builds them.
programs = []
foreach file : run_command('find', 'fuzz', '-name', 'fuzz_*.c', check: true).stdout().split()
  programs += executable(fs.stem(file), file, dependencies: engine, link_args: '-fsanitize=fuzzer',
                         build_by_default: false)
endforeach
alias_target('fuzz-programs', programs)
