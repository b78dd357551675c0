"""The units under a real systemd, on cgroup v2: set up and operated as docs/operations.md says."""
import guest

pytestmark = guest.MARKS

# The guest gets an /etc of its own, so that none of this machine's services starts in it.
BOOT = r"""
mkdir -p /own/systemd/system /run /var/lib /srv
cp -a /etc/passwd /etc/group /etc/ld.so.cache /etc/os-release /own
mount --bind /own /etc
mount -t tmpfs -o mode=755 tmpfs /usr/local
chmod 666 /dev/fuse
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
deploy=$SOURCES/examples/deploy
install -D "$GRADEFS_BUILD/gradefs" /usr/local/bin/gradefs
install -D -m 644 -t /usr/local/lib/systemd/system "$deploy"/*.service
systemd-sysusers - <"$deploy/sysusers.conf"
cat >/etc/systemd/system/operator.service <<END
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
TimeoutStartSec=15min
ExecStart=bash -ex /operator.sh
ExecStopPost=journalctl --no-pager --unit gradefs --unit gradefs-runner
StandardOutput=file:/dev/ttyS0
END
cat >/operator.sh <<'END'
{script}
END
exec /lib/systemd/systemd --unit=operator.service --show-status=no
"""

OPERATOR = r"""
g=/run/gradefs/mnt
as_grader() { setpriv --reuid gradefs --regid gradefs --clear-groups timeout 600 "$@"; }
grade() { as_grader cp "/srv/$1.c" "$g/queue/new/$2.c" && as_grader cat "$g/wait/$2.c"; }
holds() { [ "$(systemctl show --value --property "$2" "$1")" = "$3" ]; }

mkdir -p /etc/gradefs /srv/problems/one
cd /srv
echo 1 | tee problems/one/1.in problems/one/1.out
echo '{"Limits": {"TimeLimit": "20s", "MemoryLimit": "32MiB"}}' >problems/one/settings.json
echo 'int puts(const char *); int main(void) { puts("1"); }' >ac.c
echo 'volatile char a[1 << 27]; int main(void) { for (int i = 0; i < 1 << 27; i += 4096) a[i] = 1; }' >mle.c
printf '%s\n' 'problems = /srv/problems' 'cgroups = required' 'compile_time = 10m' >/etc/gradefs/gradefs.conf

systemctl start gradefs
grade mle one.1 | grep ^MLE
cp -r problems/one problems/two
systemctl reload gradefs
until as_grader test -e $g/problems/two; do sleep 1; done
grade ac two.1 | grep ^AC

# All at once, so that fusermount3 cannot clear the mount away.
systemctl kill --signal=STOP gradefs
systemctl kill --signal=KILL gradefs
until holds gradefs NRestarts 1 && holds gradefs SubState running; do sleep 1; done
as_grader grep ^MLE $g/verdicts/one.1.c
grade ac one.2 | grep ^AC

gradefs certs init /etc/gradefs/certs
gradefs certs issue /etc/gradefs/certs runner-1 --role runner
cp -r /etc/gradefs/certs/runner-1 /etc/gradefs/runner
chown -R gradefs: /etc/gradefs/certs
chown -R gradefs-runner: /etc/gradefs/runner
echo GRADEFS_URL=https://127.0.0.1:21680 >/etc/gradefs/runner.env
printf '%s\n' 'runners = 0' 'listen = 21680' 'certs = certs' >>/etc/gradefs/gradefs.conf
systemctl restart gradefs
systemctl start gradefs-runner
grade mle one.3 | grep ^MLE
grade ac one.4 | grep ^AC

systemctl stop gradefs-runner gradefs
for unit in gradefs-runner gradefs; do holds $unit Result success; holds $unit ExecMainStatus 0; done
[ -z "$(findmnt --types fuse.gradefs; find /sys/fs/cgroup -name 'gradefs*')" ]
gradefs fsck /var/lib/gradefs

export HOME=/root
systemd-run --scope -p Delegate=yes gradefs mount g --problems problems --set cgroups=required --set compile_time=10m
cp mle.c g/queue/new/one.c
timeout 600 grep ^MLE g/wait/one.c
gradefs unmount g
echo guest: done
"""


def test_services_grade_reload_outlive_a_crash_and_stop_cleanly(tmp_path):
    assert "\nguest: done\n" in guest.boot(tmp_path, BOOT.replace("{script}", OPERATOR))
