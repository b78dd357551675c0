subdir('sandbox')

sources += files(
  'validate/number.c', 'validate/reader.c', 'validate/rules.c', 'validate/scan.c', 'validate/scan_avx2.c',
  'validate/scan_sse2.c', 'validate/shortcut.c', 'validate/token.c', 'validate/validate.c',
  'judge/artifacts.c', 'judge/cache.c', 'judge/capture.c', 'judge/checker.c', 'judge/command.c', 'judge/compiler.c',
  'judge/header.c', 'judge/java.c', 'judge/judge.c', 'judge/language.c', 'judge/outputs.c', 'judge/pool.c',
  'judge/prepare.c', 'judge/prepare_run.c', 'judge/program.c', 'judge/roster.c', 'judge/zip.c',
  'worker/channel.c', 'worker/child.c', 'worker/crew.c', 'worker/embedded.c', 'worker/inputs.c', 'worker/mount.c',
  'worker/parts.c', 'worker/url.c', 'worker/worker.c',
  'report/brief.c', 'report/page.c', 'report/sheet.c', 'report/table.c',
  'verify/check.c', 'verify/show.c', 'verify/verify.c',
  'batch/batch.c', 'batch/event.c', 'batch/exact.c', 'batch/export.c', 'batch/grading.c', 'batch/lines.c',
  'batch/part.c', 'batch/record.c', 'batch/run.c', 'batch/shard.c', 'batch/work.c',
)
