shared = get_option('datadir') / 'gradefs'
install_subdir('problems', install_dir: shared)
install_subdir('course', install_dir: shared)
install_subdir('contest', install_dir: shared)
install_subdir('exercises', install_dir: shared)
install_data('deploy/gradefs.conf', 'deploy/runners.sbatch', 'deploy/fusermount3.apparmor', 'runner.sh',
             install_dir: shared)
install_data('deploy/gradefs.bash', rename: 'gradefs',
             install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('deploy/gradefs.service', 'deploy/gradefs-runner.service', install_dir: 'lib/systemd/system')
install_data('deploy/sysusers.conf', rename: 'gradefs.conf', install_dir: 'lib/sysusers.d')
