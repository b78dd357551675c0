sources += files(
  'base/digest.c', 'base/error.c', 'base/file.c', 'base/gzip.c', 'base/json.c', 'base/log.c', 'base/settings.c',
  'base/spool.c', 'base/text.c', 'base/units.c',
  'score/fraction.c', 'score/outcome.c', 'score/report.c', 'score/result.c', 'score/schema.c', 'score/tally.c',
  'score/verdict.c',
  'problem/hasher.c', 'problem/icpc.c', 'problem/icpc_data.c', 'problem/icpc_score.c', 'problem/inline.c',
  'problem/manifest.c', 'problem/manifest_read.c', 'problem/normalise.c', 'problem/omegaup.c', 'problem/package.c',
  'problem/package_files.c', 'problem/problem.c', 'problem/snapshot.c', 'problem/solutions.c', 'problem/stage.c',
  'problem/testplan.c', 'problem/unpack.c', 'problem/yaml.c',
  'store/atomic.c', 'store/db.c', 'store/ledger.c', 'store/records.c', 'store/store.c',
  'audit/agreement.c', 'audit/backup.c', 'audit/chain.c', 'audit/changes.c', 'audit/check.c',
  'core/accept.c', 'core/attempt.c', 'core/caller.c', 'core/change.c', 'core/claim.c', 'core/core.c', 'core/drop.c',
  'core/ephemeral.c', 'core/lookup.c', 'core/metrics.c', 'core/outbox.c', 'core/problems.c', 'core/queue.c',
  'core/rejudge.c', 'core/request.c', 'core/runners.c', 'core/runs.c', 'core/scores.c', 'core/status.c',
  'core/upkeep.c', 'core/watch.c',
  'http/archives.c', 'http/authority.c', 'http/body.c', 'http/client.c', 'http/connection.c', 'http/dispatch.c',
  'http/ephemeral.c', 'http/exchange.c', 'http/frontend.c', 'http/identity.c', 'http/listener.c', 'http/reply.c',
  'http/request.c', 'http/results.c', 'http/routes.c', 'http/routing.c', 'http/server.c',
)

if mariadb.found()
  subdir('omegaup')
endif
