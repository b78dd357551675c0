sources += files(
  'tree/claims.c', 'tree/disk.c', 'tree/draft.c', 'tree/drafts.c', 'tree/drops.c', 'tree/installer.c', 'tree/local.c',
  'tree/names.c', 'tree/problems.c', 'tree/queue.c', 'tree/root.c', 'tree/runners.c', 'tree/runs.c', 'tree/tree.c',
  'fuse/blocking.c', 'fuse/callers.c', 'fuse/door.c', 'fuse/files.c', 'fuse/folders.c', 'fuse/inodes.c',
  'fuse/mountpoint.c', 'fuse/notifier.c', 'fuse/paths.c', 'fuse/request.c',
  'web/door.c', 'web/events.c', 'web/link.c', 'web/reading.c', 'web/remote.c', 'web/websocket.c', 'web/wire.c',
  'web/writing.c',
  'daemon/daemon.c', 'daemon/remote.c', 'daemon/service.c',
  'top/feed.c', 'top/frame.c', 'top/screen.c', 'top/summary.c', 'top/top.c',
)

command_sources = files(
  'cli/backup.c', 'cli/batch.c', 'cli/certs.c', 'cli/changes.c', 'cli/cli.c', 'cli/compare.c', 'cli/doctor.c',
  'cli/embedded.c', 'cli/fsck.c', 'cli/judge.c', 'cli/main.c', 'cli/mount.c', 'cli/progress.c', 'cli/runner.c',
  'cli/serve.c', 'cli/submit.c', 'cli/top.c', 'cli/unmount.c', 'cli/verify.c',
)
