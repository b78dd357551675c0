project('gradefs', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
if not cc.has_header('sys/pidfd.h')
  error('gradefs needs glibc 2.36 or later.')
endif
mariadb = dependency('libmariadb', version: '>=3.0', required: get_option('omegaup'), include_type: 'system')

add_project_arguments(
  '-D_GNU_SOURCE', '-DFUSE_USE_VERSION=35', '-DGRADEFS_VERSION="@0@"'.format(meson.project_version()),
  '-DHAVE_OMEGAUP=@0@'.format(mariadb.found().to_int()),
  '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c')

libraries = [mariadb, dependency('threads'), cc.find_library('m'), cc.find_library('wslay'),
             cc.find_library('csv'), cc.find_library('cmark-gfm-extensions')]

# The least version of each library, and what needs it.
least_versions = {
  'fuse3': '3.11',           # noflush
  'glib-2.0': '2.72',        # g_get_user_state_dir
  'gmp': '6.2',              # its pkg-config file
  'gnutls': '3.6.3',         # TLS 1.3
  'jansson': '2.11',         # "s*" and "o*" in json_pack
  'libarchive': '3.2',       # archive_entry_is_encrypted
  'libcmark-gfm': '0.29',    # safe unless asked
  'libcrypto': '3.0',        # EVP_PKEY_Q_keygen
  'libcurl': '7.83',         # curl_easy_header
  'libmicrohttpd': '0.9.74', # MHD_create_response_from_buffer_with_free_callback_cls
  'libseccomp': '2.5.2',     # the name of mount_setattr
  'libsodium': '1.0.9',      # crypto_pwhash_str
  'libxml-2.0': '2.9',       # loads no entity unless asked
  'sqlite3': '3.35',         # DROP COLUMN
  'yaml-0.1': '0.1.4',       # its pkg-config file
  'zlib': '1.2.6',           # gzclose_r
}
foreach name, least : least_versions
  libraries += dependency(name, version: '>=' + least, include_type: 'system')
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
