sources += files(run_command('find', '.', '-name', '*.c', '-not', '-path', './cli/*', check: true).stdout().split())
command_sources = files(run_command('find', 'cli', '-name', '*.c', check: true).stdout().split())
