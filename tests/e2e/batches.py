"""Making work folders and driving `gradefs batch`, for its tests."""
import json
import subprocess
from decimal import Decimal

from harness import GRADEFS, gradefs, write_tree

# An output-only problem: its submissions go through the judge, and no program has to start.
GUESS = {"problems/guess/Main.in": "", "problems/guess/Main.out": "42\n"}


def guess(name, answer=42, **more):
    return {"id": name, "problem": "guess", "language": "cat", "source": f"{answer}\n", **more}


def lines(*events):
    """A shard's text. A Decimal is a mark of that amount."""
    return "".join((f'{{"amount": {event}}}' if isinstance(event, Decimal) else json.dumps(event)) + "\n"
                   for event in events)


def make_work(folder, shards, files=None):
    """From {shard: text, or a list of events}."""
    texts = {f"in/{name}.jsonl": lines(*shard) if isinstance(shard, list) else shard for name, shard in shards.items()}
    return write_tree(folder, {**GUESS, **texts, **(files or {})})


def random_marks(rng, least=3, most=8):
    """{shard: amounts}, in ascending order of name. Some shards are empty."""
    names = sorted({f"s{rng.randrange(1000)}" for _ in range(50)})[:rng.randint(least, most)]
    return {name: [Decimal(rng.randint(-10**5, 10**7)).scaleb(-rng.choice([0, 1, 2, 9]))
                   for _ in range(rng.randrange(12))] for name in names}


def sums(shards, names=None):
    amounts = [amount for name in (shards if names is None else names) for amount in shards[name]]
    return {"events": len(amounts), "amount": sum(amounts)}


def parse(text):
    return json.loads(text, parse_float=Decimal)


def read(path):
    return parse(path.read_text())


def read_lines(path):
    return [parse(line) for line in path.read_text().splitlines()]


def batch(*arguments):
    return parse(gradefs("batch", *arguments).stdout)


def refusal(status, *arguments):
    """The message of a command that must fail, and print no result."""
    done = gradefs("batch", *arguments, status=status)
    assert done.stdout == ""
    return done.stderr


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([GRADEFS, "batch", *map(str, arguments)], text=True, **options)


def has(actual, **wanted):
    assert {key: actual.get(key) for key in wanted} == wanted
