left_out = mariadb.found() ? [] : ['-not', '-path', './omegaup/*']
sources += files(run_command('find', '.', '-name', '*.c', left_out, check: true).stdout().split())
