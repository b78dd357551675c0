project('gradefs', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
mariadb = dependency('libmariadb', required: get_option('omegaup'), include_type: 'system')

add_project_arguments(
  '-D_GNU_SOURCE', '-DFUSE_USE_VERSION=35', '-DGRADEFS_VERSION="@0@"'.format(meson.project_version()),
  '-DHAVE_OMEGAUP=@0@'.format(mariadb.found().to_int()),
  '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c')

libraries = [mariadb, dependency('threads'), cc.find_library('m'), cc.find_library('wslay'),
             cc.find_library('csv')]
foreach name : ['glib-2.0', 'fuse3', 'jansson', 'sqlite3', 'libcrypto', 'libmicrohttpd', 'gnutls', 'libcurl',
                'libarchive', 'yaml-0.1', 'gmp', 'libseccomp', 'libsodium', 'zlib']
  libraries += dependency(name, include_type: 'system')
endforeach

root = include_directories('.')
sources = []
subdir('grader')
subdir('runner')
subdir('fs')

# Everything but the commands, so that tests, fuzzers and benchmarks link what the program does.
engine = declare_dependency(
  link_with: static_library('gradefs', sources, include_directories: root, dependencies: libraries),
  include_directories: root, dependencies: libraries)
gradefs = executable('gradefs', command_sources, dependencies: engine, install: true)

subdir('docs')
subdir('examples')
subdir('tests')
