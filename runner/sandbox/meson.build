# The zygote is static, so that it starts fast and small, and never instrumented. gradefs carries it as data.
zygote = executable(
  'zygote', 'zygote/confine.c', 'zygote/main.c', 'zygote/program.c', 'zygote/require.c', 'zygote/root.c',
  'zygote/serve.c', 'zygote/warm.c', 'protocol.c',
  include_directories: root, c_args: '-fno-sanitize=all', link_args: ['-static', '-s', '-fno-sanitize=all'],
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_pie=false'])

sources += custom_target(
  input: ['image.S', zygote], output: 'image.o',
  command: [cc.cmd_array(), '-c', '-DZYGOTE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'])
sources += files('box.c', 'cgroup.c', 'cgroup_home.c', 'filter.c', 'folders.c', 'layout.c', 'probe.c', 'protocol.c', 'run.c',
                 'sandbox.c', 'scratch.c', 'usage.c', 'warm.c')
