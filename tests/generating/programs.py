"""Random programs: loops, branches, handlers and helpers, over state that is shared and aliased."""

import re
import textwrap

# A name in angle brackets is replaced by one of its rules. The first rules of each end the nesting.
_RULES = {
    "index": "0; 1; -1; at; i; <whole> % 3; int(np.argmax(<vector>)); plain.randrange(3); <whole>",
    "whole": """2; at; i; j; len(items); <whole> + <whole>; <whole> * <whole>; <whole> // 2;
        -<whole>; counts[<index>]; len(queue); int(<test>); len(table); (<whole>) % 5""",
    "number": """x; y; f; 0.5; <whole>; v[<index>]; items[<index>]; m[<index>, <index>];
        table.get(<index>, 0); (<number> + <number>); (<number> - <number>); <number> * <number>;
        <number> / <number>; max(<number>, <number>); (<number> if <test> else <number>);
        (<vector>).sum(); np.max(<vector>); np.dot(<vector>, <vector>); math.sqrt(abs(<number>));
        np.log(<number>); scaled(<number>, <index>); spread(<vector>); bump(<view>, <number>);
        plain.random(); rng.normal(); sum(each * <number> for each in items); sum(queue);
        (<number> or <number>); halved(<number>, 3)""",
    "view": "v; w; m[<index>]; m[:, <index>]; v[::-1]; <view>[:]; m.T[<index>]",
    "vector": """v; w; counts; <view>; (<vector> + <vector>); (<vector> * <number>);
        (<vector> / <vector>); (<number> - <vector>); np.sqrt(<vector>); np.exp(-<vector>);
        np.where(<vector> > <number>, <vector>, <number>); m @ (<vector>); (<vector>).copy();
        scaled(<vector>, <index>); rng.random(len(v)); m.sum(axis=0); np.zeros(len(v))""",
    "test": """x > y; at == 1; <number> < <number>; <whole> == j; not <test>; <index> in table;
        (<test> and <test>); (<test> or <test>); (<vector> > <number>).any(); v is w""",
    "simple": """x = <number>; y += <number>; i = <index>; j += <whole>; x, y = y, <number>;
        w = <view>; w = <vector> * 1.0; v, w = w, v; v[<index>] = <number>; w[<index>] += <number>;
        <view>[:] = <vector>; v += <vector>; w *= <number>; m[<index>] -= <vector>;
        m = m + np.outer(v, w); m = m.T; v[<vector> > <number>] = <number>; counts[<index>] += 1;
        items[<index>] = <number>; items = [each + <number> for each in items[:5]];
        items[3:] = [<number>]; table[<index>] = <number>; table.pop(<index>, None);
        queue.append(<number>); kept[2:] = [<view>]; kept[:1] = [<vector>]; bump(<view>, <number>);
        kept[-1][<index>] += 1; rng.shuffle(w)""",
}
_CHOICES = {name: [rule.strip() for rule in text.split(";")] for name, text in _RULES.items()}
_PLAIN = {name: [rule for rule in rules if "<" not in rule] for name, rules in _CHOICES.items()}
_BLOCKS = [
    ["if <test>:"],
    ["if <test>:", "else:"],
    ["for at in range((<index>) % 4):"],
    ["for at, x in enumerate(<view>):"],
    ["for at in range(3):", "else:"],
    ["try:", "except (ZeroDivisionError, IndexError):"],
    ["with np.errstate(all='ignore'):"],
]

HELPERS = """
def scaled(value, times):
    for _ in range(times % 3):
        value = value * 1.5
    return value

def spread(values):
    centred = values - values.mean()
    return float(np.sqrt(centred @ centred + 1.0))

def bump(values, amount):
    values[0] += amount
    return values[-1]

def halved(value, depth):
    return value if depth == 0 else halved(value / 2, depth - 1)
"""
STATE = "x, y, f, i, j, v, w, m, counts, items, table, queue, kept"


def _filled(rule, rng, depth):
    def one(found):
        rules = _CHOICES if depth > 0 and rng.random() < 0.75 else _PLAIN
        return _filled(rng.choice(rules[found[1]]), rng, depth - 1)

    return re.sub(r"<(\w+)>", one, rule)


def statements(rng, count, depth=2, in_loop=False):
    lines = []
    for _ in range(count):
        if not depth or rng.random() < 0.65:
            lines.append(_filled(rng.choice(_CHOICES["simple"]), rng, 2))
            continue
        for head in rng.choice(_BLOCKS):
            looping = in_loop or head.startswith("for")
            body = statements(rng, rng.randint(1, 2), depth - 1, looping)
            if looping and rng.random() < 0.3:
                body += _filled(f"\nif <test>:\n    {rng.choice(['break', 'continue'])}", rng, 1)
            lines += [_filled(head, rng, 2), textwrap.indent(body, "    ")]
    return "\n".join(lines)


def function_body(rng):
    """A form for `batches.case_of`."""
    body = textwrap.indent(statements(rng, 4), "    ")
    return f"at, kept = 0, [v]\nfor _ in range(3):\n{body}\n({STATE})"


_POLICY = """
class Generated(Policy):
    def __init__(self):
        self.x, self.y, self.f, self.i, self.j = 0.5, 1, 0.25, 1, 0
        self.v, self.w, self.m, self.counts = np.ones(3), np.arange(3.0), np.eye(3), np.ones(3, int)
        self.items, self.table, self.queue = [0, 0.5, 1], dict(), deque(maxlen=4)
        self.kept, self.rng, self.rare = [self.v], np.random.default_rng(5), 1

    def select(self, step, plain):
        {state} = {attributes}
        at, rng = step.t % 3, {generator}
{body}
        if plain.random() < {chance}:
            {rare}
        v[:], w[:], m[:] = settled(v), settled(w), settled(m)
        x, y, i, j = float(settled(x)), float(settled(y)), i % 3, j % 7
        items = [float(settled(each)) for each in items]
        {attributes} = {state}
        return (int(1e15 * (v.sum() + w[1] + m[2, 0] + x + y + items[0])) + j + self.rare) % 3

def settled(values):
    return np.tanh(np.fmax(values, -9.0)) + 0.125
"""
# Things that a kernel leaves to the interpreter, and that come up only late in a study.
_RARE = [
    "self.rare = self.rare * 2**40 * 2**40 % 11 + 1",
    "self.rare += int(np.int8(100) + np.int8(100 + at))",
    "self.rare += len(np.array([1.5] * at + [1]).tolist())",
    "self.rare += int(np.float64(1e300).astype(float) > 2**70)",
    "self.rare += np.sort(m)[0].argmax() + int(1e19 * (at + 1)) % 3",
    "self.rare += sorted([nan, 1.0, at])[0] > 0",
    "self.rare = [0][step.t]",
]


def policy(rng, chance=0.003):
    """The source of a policy, `Generated`, which meets something rare with this chance a round."""
    body = statements(rng, 4)
    body = (
        f"try:\n{textwrap.indent(body, '    ')}\nexcept (ArithmeticError, LookupError):\n    pass"
    )
    return HELPERS + _POLICY.format(
        state=STATE,
        attributes=re.sub(r"\w+", r"self.\g<0>", STATE),
        generator=rng.choice(["self.rng", "np.random"]),
        body=textwrap.indent(body, " " * 8),
        chance=chance,
        rare=rng.choice(_RARE),
    )
