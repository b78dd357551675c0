# None of these programs is built by default.
programs = []
foreach name : ['cache', 'digest', 'files', 'inputs', 'java', 'judge', 'model', 'problem', 'sandbox', 'score', 'scripted',
                'server', 'validate']
  programs += executable('test_' + name, f'unit/test_@name@.c', 'unit/support.c', dependencies: engine,
                         build_by_default: false)
endforeach
foreach name : ['random', 'read', 'rules']
  programs += executable('test_contest_' + name, f'unit/test_contest_@name@.c', 'unit/contest_support.c',
                         'unit/support.c', dependencies: engine, build_by_default: false,
                         c_args: '-DEXAMPLE_CONTEST="@0@"'.format(meson.project_source_root() / 'examples/contest'))
endforeach
alias_target('test-programs', programs)

programs = []
foreach name : ['case', 'https', 'mount', 'scale', 'validate']
  programs += executable('bench_' + name, f'bench/bench_@name@.c', dependencies: engine, build_by_default: false)
endforeach
alias_target('bench-programs', programs)

# These link only with clang and -fsanitize=fuzzer-no-link, as fuzz/run builds them.
programs = []
foreach name : ['names', 'packages', 'reports', 'request', 'result', 'settings', 'shard', 'testplan']
  programs += executable('fuzz_' + name, f'fuzz/fuzz_@name@.c', dependencies: engine, link_args: '-fsanitize=fuzzer',
                         build_by_default: false)
endforeach
alias_target('fuzz-programs', programs)
