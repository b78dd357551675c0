fs = import('fs')
support = files(run_command('find', 'unit', '-name', '*.c', '-not', '-name', 'test_*', check: true).stdout().split())
foreach file : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
  executable(fs.stem(file), file, support, dependencies: engine, build_by_default: false)
endforeach
foreach file : run_command('find', 'bench', '-maxdepth', '1', '-name', 'bench_*.c', check: true).stdout().split()
  executable(fs.stem(file), file, dependencies: engine, build_by_default: false)
endforeach
