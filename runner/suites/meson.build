sources += custom_target(
  input: 'texts.S', output: 'driver_texts.o',
  depend_files: files('drivers/JUnitDriver.java', 'drivers/junit_build.sh', 'drivers/pytest_driver.py'),
  command: [cc.cmd_array(), '-c', '-Wa,-I' + meson.current_source_dir(), '@INPUT@', '-o', '@OUTPUT@'])

sources += files(
  'driven.c',
  'events.c',
  'gradescope.c',
  'harness.c',
  'junit_xml.c',
  'report.c',
  'scripts.c',
  'suite_box.c',
  'tap.c',
)
