install_man('man/gradefs.1', 'man/gradefs.5')
install_subdir('.', exclude_directories: 'man', exclude_files: 'meson.build', strip_directory: true,
               install_dir: get_option('datadir') / 'doc/gradefs')
