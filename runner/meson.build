subdir('sandbox')
sources += files(run_command('find', '.', '-name', '*.c', '-not', '-path', './sandbox/*', check: true).stdout().split())
