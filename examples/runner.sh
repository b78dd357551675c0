#!/bin/bash
# A runner that grades Python 3 through a mount's files alone:    examples/runner.sh MNT [NAME]
#
# It has NO SANDBOX: a submission runs as you, with your files and network, and only `timeout` limits it. Give it only
# programs that you trust. Tokens are compared exactly and all cases weigh the same; `gradefs runner` does the rest.
set -u
mount=$(realpath "${1:?usage: runner.sh MNT [NAME]}") || exit 2
home=$mount/runners/${2:-shell}

publish() { cat >"$1/.tmp" && mv "$1/.tmp" "$1/$2"; } # whole or not at all
tokens() { tr -s '[:space:]' '\n' | sed -e '/^$/d' -e "\$a\\"; }

grade() (
    cd "$1" && exec 9<lease && flock 9 || exit # if this process dies, the run is requeued at once
    for input in input/cases/*.in; do
        name=$(basename "$input" .in)
        part=$(jq -rn --arg name "$name" '$name | @uri').json
        [ -e "parts/$part" ] && continue # an earlier attempt did this case
        output=$(timeout -k 1 "${TIME_LIMIT:-5}" python3 -I source <"$input" 2>/dev/null 9<&-)
        case $? in
        0) cmp -s <(tokens <<<"$output") <(tokens <"${input%.in}.out") && verdict=AC || verdict=WA ;;
        124 | 137) verdict=TLE ;;
        *) verdict=RTE ;;
        esac
        jq -n --arg name "$name" --arg verdict "$verdict" '{$name, $verdict, score: ({AC: 1}[$verdict] // 0)}' |
            publish parts "$part" || exit # a checkpoint, which also renews the lease
    done
    jq -s '(map(.score) | add / length) as $score | {$score, groups: map({group: .name, score, cases: [.]}),
        verdict: ((map(.verdict) - ["AC", "WA"])[0] // if $score == 1 then "AC" elif $score > 0 then "PA" else "WA" end)
    }' parts/*.json | publish . result.json # the commit
)

mkdir -p "$home" && echo py3 >"$home/languages" || exit
while entry=$(cat "$home/next"); do
    mv "$mount/queue/$entry" "$home/" 2>/dev/null && grade "$home/${entry#*/}" # a loser of the race just asks again
done
